"""Genotype files as allele counts: PLINK bed, PLINK raw, and VCF or BCF."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from neurofuse.data import NO_CALL, Array
from neurofuse.errors import UserError

_CALLS_PER_CHUNK = 2_000_000
_RAW_PERSON_COLUMNS = 6
_RAW_COLUMN = re.compile(r"(?P<id>.+)_(?P<counted>[^_(]+)(\(/(?P<other>.+)\))?")


class Variant(NamedTuple):
    """What a file does not say is empty."""

    snp: str
    chromosome: str
    position: str
    counted_allele: str
    other_allele: str


Chunk = tuple[Sequence[Variant], Array]
"""Some variants, and their int8 counts with a row per variant."""


@dataclass(frozen=True)
class GenotypeFile:
    spellings: Sequence[Sequence[str]]
    """Each way to read the samples' ids, such as IID or FID_IID."""
    chunks: Callable[[], Iterator[Chunk]]


def plink_set(path: Path) -> dict[str, Path]:
    """The three files of a binary PLINK set, if the path names one of them."""
    parts = ("bed", "bim", "fam")
    return {part: path.with_suffix(f".{part}") for part in parts if path.suffix[1:] in parts}


def open_genotypes(path: Path) -> GenotypeFile:
    """Reads who is in the file. Only `chunks` reads the genotypes."""
    for needed in plink_set(path).values() or [path]:
        if not needed.is_file():
            raise UserError(f"there is no {needed}. Check the path.")
    if plink_set(path):
        return _open_bed(path.with_suffix(".bed"))
    if path.suffix == ".raw":
        return _open_raw(path)
    if path.name.endswith((".vcf", ".vcf.gz", ".vcf.bgz", ".bcf")):
        return _open_vcf(path)
    raise UserError(
        f"{path} is not a .bed, .raw, .vcf, .vcf.gz or .bcf file. "
        "Convert it with `plink2 --make-bed`."
    )


def _plink_spellings(families: Sequence[str], individuals: Sequence[str]) -> list[Sequence[str]]:
    return [individuals, [f"{f}_{i}" for f, i in zip(families, individuals, strict=True)]]


def _damaged(path: Path, cause: object) -> UserError:
    return UserError(f"{path} is damaged or cut short ({cause}). Copy or export it again.")


def _open_bed(path: Path) -> GenotypeFile:
    from bed_reader import open_bed

    try:
        bed = open_bed(path, num_threads=1)
        spellings = _plink_spellings(bed.fid.tolist(), bed.iid.tolist())
        if path.stat().st_size != 3 + bed.sid_count * -(-bed.iid_count // 4):
            raise ValueError("its size does not fit the .bim and .fam files")
    except ValueError as error:
        raise _damaged(path, error) from None

    def chunks() -> Iterator[Chunk]:
        step = max(1, _CALLS_PER_CHUNK // bed.iid_count)
        try:
            columns = bed.sid, bed.chromosome, bed.bp_position, bed.allele_1, bed.allele_2
            for start in range(0, bed.sid_count, step):
                part = slice(start, start + step)
                fields = (column[part].astype(str).tolist() for column in columns)
                yield list(map(Variant, *fields)), bed.read(np.s_[:, part], "int8").T
        except ValueError as error:
            raise _damaged(path, error) from None

    return GenotypeFile(spellings, chunks)


def _open_raw(path: Path) -> GenotypeFile:
    def lines() -> Iterator[str]:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            yield from filter(str.strip, file)

    header = next(lines(), "").split()
    columns = list(map(_RAW_COLUMN.fullmatch, header[_RAW_PERSON_COLUMNS:]))
    if header[1:2] != ["IID"] or not columns or not all(columns):
        raise UserError(f"{path} lacks the header of a .raw file. Use `plink --recode A`.")
    if any(name.endswith("_HET") for name in header):
        raise UserError(f"{path} has dominance columns. Use `plink --recode A`, not AD.")
    people = [[*line.split(maxsplit=2), ""][:2] for line in islice(lines(), 1, None)]

    def chunks() -> Iterator[Chunk]:
        counts = np.empty((len(people), len(columns)), np.int8)
        for row, line in enumerate(islice(lines(), 1, None)):
            # Each call becomes one character, so a row converts in one step.
            calls = "".join(line.split(maxsplit=_RAW_PERSON_COLUMNS)[-1].split()).replace("NA", "3")
            digits = np.frombuffer(calls.encode(), np.uint8) - ord("0")
            if len(digits) != len(columns) or digits.max() > 3:
                raise UserError(
                    f"{path}: the row of {people[row][1]} is not {len(columns)} calls of 0, 1, 2 "
                    "or NA. Export it again, with hard calls in place of dosages."
                )
            counts[row] = np.where(digits == 3, np.int8(NO_CALL), digits.view(np.int8))
        yield (
            [Variant(c["id"], "", "", c["counted"], c["other"] or "") for c in columns if c],
            counts.T,
        )

    return GenotypeFile(_plink_spellings([p[0] for p in people], [p[1] for p in people]), chunks)


def _open_vcf(path: Path) -> GenotypeFile:
    from cyvcf2 import VCF
    from cyvcf2.cyvcf2 import set_htslib_log_level

    set_htslib_log_level(1)  # Errors only. PLINK's files draw a warning for each chromosome.
    try:
        samples = VCF(str(path)).samples
    except Exception as error:  # cyvcf2 has no narrower class.
        raise _damaged(path, error) from None

    def chunks() -> Iterator[Chunk]:
        step = max(1, _CALLS_PER_CHUNK // len(samples))
        records = _vcf_records(path)
        while chunk := list(islice(records, step)):
            yield [variant for variant, _ in chunk], np.array([counts for _, counts in chunk])

    # PLINK writes a sample as FID_IID, and FID often repeats IID.
    after_family = [sample.partition("_")[2] for sample in samples]
    halves = [s[: len(s) // 2] if s == "_".join([s[: len(s) // 2]] * 2) else "" for s in samples]
    return GenotypeFile([samples, after_family, halves], chunks)


def _vcf_records(path: Path) -> Iterator[tuple[Variant, Array]]:
    from cyvcf2 import VCF

    counts_of = np.array([0, 1, 2, NO_CALL], np.int8)
    try:
        for record in VCF(str(path), gts012=True, strict_gt=True):
            if "GT" not in record.FORMAT:
                raise ValueError("it has no GT calls")
            alternatives = ",".join(record.ALT) or "0"
            variant = Variant(
                record.ID or ".", record.CHROM, str(record.POS), alternatives, record.REF
            )
            yield variant, counts_of[record.gt_types]
    except (MemoryError, OSError):
        raise
    except Exception as error:
        raise _damaged(path, error) from None
