import gzip

import numpy as np
import pytest
from bed_reader import to_bed

from neurofuse.data import NO_CALL
from neurofuse.errors import UserError
from neurofuse.features import KINDS

IDS = ["002_S_1", "002_S_2", "002_S_3"]
SNPS = [("rs1", "A", "G"), ("rs2", "T", "C"), ("rs_3", "G", "C")]
COUNTS = np.array([[0, 1, 2], [2, NO_CALL, 0], [1, 1, 0]], np.int8)
VCF_HEADER = '##fileformat=VCFv4.2\n##FORMAT=<ID=GT,Number=1,Type=String,Description="">\n'


def write(path, snps=SNPS, counts=COUNTS, family="7"):
    """Each SNP is its name, the counted allele and the other."""
    names, counted, other = zip(*snps, strict=True)
    if path.suffix == ".bed":
        to_bed(path, counts, {"iid": IDS, "sid": names, "allele_1": counted, "allele_2": other})
    elif path.suffix == ".raw":
        header = ["FID IID PAT MAT SEX PHENOTYPE", *map("_".join, zip(names, counted, strict=True))]
        rows = [[f"7 {id_} 0 0 1 -9", *map(str, row)] for id_, row in zip(IDS, counts, strict=True)]
        path.write_text("\r\n".join(map(" ".join, [header, *rows])).replace(str(NO_CALL), "NA"))
    else:
        calls = {0: "0/0", 1: "1|0", 2: "1/1", NO_CALL: "./1"}
        columns = "#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT"
        lines = [" ".join([columns, *(f"{family or id_}_{id_}" for id_ in IDS)])]
        for position, ((name, alt, ref), row) in enumerate(zip(snps, counts.T, strict=True), 1):
            lines.append(
                f"1 {position} {name} {ref} {alt} . . . GT " + " ".join(map(calls.get, row))
            )
        text = VCF_HEADER + "\n".join(lines).replace(" ", "\t") + "\n"
        path.write_bytes(gzip.compress(text.encode()) if path.suffix == ".gz" else text.encode())
    return path


def read(path, wanted=IDS, **keys):
    kind = KINDS["genotypes"](kind="genotypes", path=str(path), **keys)
    files = {role: path.parent / name for role, name in kind.shared_files().items()}
    rows = kind.read(files, wanted)
    assert kind.preview(files, wanted).ids == rows.ids
    return rows


@pytest.mark.parametrize(
    ("name", "family"), [("a.bed", ""), ("a.raw", ""), ("a.vcf", "7"), ("a.vcf.gz", "")]
)
def test_each_format_gives_the_counts_and_their_alleles(tmp_path, name, family):
    rows = read(write(tmp_path / name, family=family))
    assert (list(rows.ids), rows.block.values.dtype) == (IDS, np.int8)
    np.testing.assert_array_equal(rows.block.values, COUNTS)
    assert [(r["snp"], r["counted_allele"]) for r in rows.legend] == [snp[:2] for snp in SNPS]
    assert rows.quality["call_rate"] == pytest.approx([1, 2 / 3, 1])
    assert list(rows.failures) == ["002_S_2"]


@pytest.mark.parametrize("name", ["a.bed", "a.raw", "a.vcf"])
def test_only_the_participants_calls_are_kept(tmp_path, name):
    rows = read(write(tmp_path / name), wanted=[IDS[2], IDS[1], "absent"])
    assert (rows.ids, rows.others) == (IDS[1:], IDS[:1])
    np.testing.assert_array_equal(rows.block.values, COUNTS[1:])
    assert rows.quality["call_rate"] == pytest.approx([2 / 3, 1])


@pytest.mark.parametrize("name", ["b.bed", "b.raw", "b.vcf"])
def test_a_file_that_counts_other_alleles_is_aligned_or_refused(tmp_path, name):
    write(tmp_path / "a.bed")
    swapped = COUNTS.copy()
    swapped[:, 1] = [1, NO_CALL, 1]
    swapped[:, 0] = 2 - COUNTS[:, 0]
    path = write(tmp_path / name, [("rs1", "G", "A"), ("rs2", "C", "T"), SNPS[2]], swapped)
    rows = read(path, alleles="a.bim")
    np.testing.assert_array_equal(rows.block.values, COUNTS)
    assert [row["counted_allele"] for row in rows.legend] == ["A", "T", "G"]
    with pytest.raises(UserError, match=r"alleles differ .* rs1 \(T/"):
        read(write(path, [("rs1", "T", "C"), *SNPS[1:]]), alleles="a.bim")


def test_snps_are_restricted_by_name_and_by_gene(tmp_path):
    path = write(tmp_path / "a.bed")
    (tmp_path / "genes.csv").write_text("SNP;Gene\nrs1;APOE\nrs1;TOMM40\nrs2;NA\n")
    (tmp_path / "list.txt").write_text("# candidates\nRS_3, rs99\n")
    rows = read(path, genes="apoe", snps_file="list.txt", gene_table="genes.csv")
    assert [(r["snp"], r["genes"]) for r in rows.legend] == [("rs1", "APOE,TOMM40"), ("rs_3", "")]
    np.testing.assert_array_equal(rows.block.values, COUNTS[:, [0, 2]])
    assert rows.notes == ["The file lacks 1 of the SNPs asked for: rs99."]
    (tmp_path / "genes.txt").write_text("APOE APOF")
    assert "APOF" in read(path, genes_file="genes.txt", gene_table="genes.csv").notes[0]
    with pytest.raises(UserError, match="has no gene APOF"):
        read(path, genes="APOF", gene_table="genes.csv")


def test_unnamed_variants_are_named_by_place_and_multiallelic_ones_skipped(tmp_path):
    rows = read(write(tmp_path / "a.vcf", [(".", "G", "A"), ("rs2", "T,G", "C"), SNPS[2]]))
    assert rows.block.features.tolist() == ["1:1:A:G", "rs_3"]
    assert "more than two alleles" in rows.notes[0]


@pytest.mark.parametrize("name", ["a.bed", "a.raw", "a.vcf", "a.vcf.gz"])
def test_a_truncated_file_is_refused(tmp_path, name):
    path = write(tmp_path / name)
    path.write_bytes(path.read_bytes()[: -1 if name == "a.bed" else -12])
    with pytest.raises(UserError, match=name):
        read(path)


@pytest.mark.slow
def test_the_three_real_files_give_one_matrix(real_data):
    folder = real_data / "genotypes"
    ids = [line.split()[1] for line in (folder / "EUR_test.fam").read_text().splitlines()]
    bed, *others = (read(folder / f"EUR_test.{end}", ids) for end in ("bed", "raw", "vcf.gz"))
    assert bed.block.values.shape == (379, 2000)
    for rows in others:
        assert list(rows.ids) == ids
        np.testing.assert_array_equal(rows.block.features, bed.block.features)
        np.testing.assert_array_equal(rows.block.values, bed.block.values)
