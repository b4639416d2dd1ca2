"""`neurofuse predict`: the workflow extracts in a folder of its own, and the model scores."""

import json
import os
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml

from neurofuse.cli.launch import check_cores, run_quietly, snakemake_command
from neurofuse.config.yaml_file import read_yaml
from neurofuse.errors import UserError, collecting, listing
from neurofuse.frozen.confounds import Remarks, coded_confounds
from neurofuse.frozen.folder import check_bundled, load
from neurofuse.frozen.new_config import chosen_cohorts, extraction_config
from neurofuse.frozen.scoring import FrozenModel
from neurofuse.io.artifacts import Record, write_records, write_text
from neurofuse.io.names import file_name
from neurofuse.plan.sharing import scan_parts
from neurofuse.plan.stages import EXTRACTIONS
from neurofuse.plan.study import RELATIVE_TO, CheckedStudy, check_study
from neurofuse.stages.model_inputs import column_confounds, newcomers

_CONFIGS = ".neurofuse-predict"
"""The folder of the derived config, which also marks a work folder as ours."""


def predict_study(
    model: Path, config: Path, out: Path, cohorts: list[str], work: Path | None, cores: str | None
) -> None:
    check_cores(cores)
    frozen, given, base = load(model), read_yaml(config), config.absolute().parent
    check_bundled(frozen)
    _check_out(out, frozen)
    chosen, skipped = chosen_cohorts(frozen, given, cohorts)
    derived = extraction_config(frozen, chosen, base)
    with _work_folder(work) as folder:
        copy = folder / _CONFIGS / config.name
        write_text(copy, yaml.safe_dump({"results": str(folder / "cohorts"), **derived}))
        study = _checked(frozen, copy, base)
        if any(
            out.resolve() == f.resolve() for s in study.cohorts.values() for f in s.input_files()
        ):
            raise UserError(f"--out: {out} is one of the inputs. Name another file.")
        _refuse_bad_confounds(frozen, study)
        if any(survey.scans for survey in study.cohorts.values()):
            command = snakemake_command(copy, study.results, [EXTRACTIONS], cores)
            # Quoted, because Snakemake reads the value as YAML.
            origin = f"{RELATIVE_TO}={json.dumps(str(base), ensure_ascii=False)}"
            run_quietly([*command, "--config", origin])
        records = [r for name in study.cohorts for r in _records(frozen, study, name, bool(work))]
    write_records(out, records, frozen.columns)
    print(*(f"Not scored: {note}\n" for note in skipped), sep="", end="", file=sys.stderr)
    _summarise(records, out)


def _check_out(out: Path, frozen: FrozenModel) -> None:
    """Only an earlier table of scores may be replaced."""
    if out.resolve().is_relative_to(frozen.folder.resolve()):
        raise UserError(f"--out: {out} is inside the model. Name a file elsewhere.")
    folder = next((each for each in out.absolute().parents if each.exists()), out)
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise UserError(f"--out: cannot write to {folder}. Name a folder that you may write to.")
    if out.exists():
        header = "\t".join(frozen.columns[:4]).encode()
        if not out.is_file():
            raise UserError(f"--out: {out} is no file. Name one, such as scores.tsv.")
        with out.open("rb") as file:
            if file.read(len(header)) not in (b"", header):
                raise UserError(
                    f"--out: {out} exists and is no table of scores. Name another file."
                )


@contextmanager
def _work_folder(kept: Path | None) -> Iterator[Path]:
    """Never the config's `results`, which may be those of the study that trained the model."""
    if kept is None:
        with TemporaryDirectory(prefix="neurofuse-predict-") as scratch:
            yield Path(scratch)
        return
    if kept.exists() and not (kept / _CONFIGS).exists() and (kept.is_file() or any(kept.iterdir())):
        raise UserError(f"--work: {kept} holds other files. Name a new folder.")
    yield kept.absolute()


def _checked(frozen: FrozenModel, config: Path, base: Path) -> CheckedStudy:
    try:
        return check_study([config], {RELATIVE_TO: base}, [EXTRACTIONS])
    except UserError as error:
        hint = " If nobody has this modality, leave it out: the model can do without."
        optional = frozen.manifest.keeps_incomplete
        raise UserError(
            *(p + hint * (optional and "matches nobody" in p) for p in error.problems)
        ) from None


def _refuse_bad_confounds(frozen: FrozenModel, study: CheckedStudy) -> None:
    """Before extraction, which may take hours."""
    problems: list[str] = []
    for name, survey in study.cohorts.items():
        with collecting(problems, f"cohorts.{name}"):
            given = column_confounds(frozen.manifest, survey)
            given |= {figure: {} for figure in frozen.manifest.figures}
            unheeded: Remarks = defaultdict(list)
            coded_confounds(frozen.manifest, given, survey.ids, unheeded, unheeded)
    if problems:
        raise UserError(*problems)


def _records(frozen: FrozenModel, study: CheckedStudy, name: str, keep: bool) -> list[Record]:
    survey, folder = study.cohorts[name], study.results / file_name(name)
    extractions = {
        modality: [
            folder / "work" / "extractions" / file_name(modality) / f"{part}.npz"
            for part in scan_parts(survey, modality)
        ]
        for modality in survey.scans.keys() & survey.settings.modalities.keys()
    }
    problems: list[str] = []
    with collecting(problems, f"cohorts.{name}"):
        people = newcomers(frozen.manifest, survey, extractions, folder if keep else None)
        scored = frozen.records(people)
    if problems:
        raise UserError(*problems)
    by_id = {record["participant_id"]: record for record in scored}
    return [
        by_id.get(person.id, {"participant_id": person.id, "reason": person.excluded})
        | ({"cohort": name} if len(study.cohorts) > 1 else {})
        for person in survey.people.everyone
    ]


def _summarise(records: Sequence[Record], out: Path) -> None:
    counts = Counter(record["predicted"] for record in records if "predicted" in record)
    lost = [record for record in records if "reason" in record]
    if not counts:
        reasons = ["{participant_id}: {reason}".format_map(record) for record in lost[:5]]
        raise UserError(f"nobody could be scored. {out} has every reason.", *reasons)
    classes = listing(f"{count} as {name}" for name, count in sorted(counts.items()))
    print(f"Scored {counts.total()} of {len(records)}: {classes}.")
    if lost:
        print(f"Not scored: {listing(r['participant_id'] for r in lost)}. See `reason`.")
    if unlike := [r["participant_id"] for r in records if r.get("unlike_training")]:
        print(f"Unlike the training data, so doubt their scores: {listing(unlike)}.")
    if flagged := sum(bool(record.get("flags")) for record in records):
        print(f"Flagged: {flagged}. See `flags`.")
    print(f"Wrote {out}. This is research software, not a medical device.")
