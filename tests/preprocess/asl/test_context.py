import pytest

from neurofuse.errors import UnusableScan
from neurofuse.preprocess.asl.companions import find_context, find_m0
from neurofuse.preprocess.asl.context import read_context

TYPES = {"m": "m0scan", "c": "control", "l": "label", "d": "deltam", "n": "noRF"}


def spelled(letters):
    return [TYPES[letter] for letter in letters]


def written(path, text=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


@pytest.mark.parametrize(
    ("order", "whole"), [("lc", "lclcl"), ("mmcl", "mmclcl"), ("clm", "clclm"), ("dm", "dm")]
)
def test_an_order_repeats_between_its_m0_volumes(order, whole):
    assert read_context(None, spelled(order), len(whole)).types == spelled(whole)


@pytest.mark.parametrize(
    ("order", "pairs", "alone"),
    [("mlcncl", [(2, 1), (4, 5)], []), ("ccll", [(1, 2), (0, 3)], []), ("llc", [(2, 1)], [0])],
)
def test_pairs(order, pairs, alone):
    context = read_context(None, spelled(order), len(order))
    assert (context.pairs, context.unpaired) == (pairs, alone)


def test_an_untidy_table(tmp_path):
    table = written(tmp_path / "a.tsv", "\ufeffvolume_type\r\nControl \r\nn/a\r\nlabel\r\n\r\n")
    assert read_context(table, None, 3).pairs == [(0, 2)]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("volume_type\ncontrol\nlabel\ncontrol", "lists 3 volumes, but the series has 2"),
        ("control\nlabel", "no column"),
        ("", "no column"),
        ("volume_type\ncontrol\nlable", "Did you mean 'label'"),
        ("volume_type\ncontrol\ncontrol", "no control and label pair"),
    ],
)
def test_faulty_tables(tmp_path, text, reason):
    with pytest.raises(UnusableScan, match=reason):
        read_context(written(tmp_path / "a.tsv", text), None, 2)


@pytest.mark.parametrize(("n_volumes", "remedy"), [(1, "kind: cbf"), (8, "volume_order")])
def test_no_order_is_assumed(n_volumes, remedy):
    with pytest.raises(UnusableScan, match=remedy):
        read_context(None, None, n_volumes)


def test_the_deepest_context_applies(tmp_path):
    scan = written(tmp_path / "sub-1/perf/sub-1_run-2_asl.nii.gz")
    written(scan.with_name("sub-1_run-1_aslcontext.tsv"))
    assert find_context(scan) is None
    for name in ("aslcontext.tsv", "sub-1/perf/sub-1_aslcontext.tsv"):
        assert written(tmp_path / name) == find_context(scan)


def test_m0_by_intention_and_by_name(tmp_path):
    scan = written(tmp_path / "sub-1/perf/sub-1_run-2_asl.nii.gz")

    def m0(name, sidecar):
        written(scan.with_name(f"sub-1_{name}_m0scan.json"), sidecar)
        return written(scan.with_name(f"sub-1_{name}_m0scan.nii"))

    m0("run-1", '{"IntendedFor": "perf/sub-1_run-1_asl.nii.gz"}')
    m0("acq-broken", "{")
    assert find_m0(scan) is None
    intended = '{"IntendedFor": ["bids::sub-1/perf/sub-1_run-2_asl.nii.gz"]}'
    assert m0("dir-AP", intended) == find_m0(scan)
    m0("dir-PA", intended)
    assert find_m0(scan) is None
    assert m0("run-2", "{}") == find_m0(scan)
