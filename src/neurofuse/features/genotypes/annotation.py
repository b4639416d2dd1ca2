"""What users say about SNPs: lists of names, genes, and which allele to count."""

import re
from collections import defaultdict
from pathlib import Path

from neurofuse.errors import UserError
from neurofuse.io.cells import is_missing
from neurofuse.io.genotypes import Variant
from neurofuse.io.tables import read_table
from neurofuse.io.text import read_text

_UNKNOWN_ALLELES = {"", "0", "."}


def read_names(path: Path) -> list[str]:
    """Names between spaces, commas or lines, where `#` starts a comment; or a table of SNPs."""
    if (text := read_text(path)).startswith("snp\t"):
        return read_table(path, "snp").text("snp")
    return re.findall(r"[^\s,;\"']+", re.sub(r"#.*", "", text))


def read_genes(path: Path) -> dict[str, list[str]]:
    """Each SNP's genes, by lower-case SNP name. A SNP may have several rows, or genes per row."""
    table = read_table(path, "snp")
    genes: dict[str, list[str]] = defaultdict(list)
    for snp, cell in zip(table.text("snp"), table.text("gene"), strict=True):
        genes[snp.lower()] += [] if is_missing(cell) else re.findall(r"[^\s,;|]+", cell)
    return {snp: sorted(set(names)) for snp, names in genes.items()}


def read_alleles(path: Path) -> dict[str, tuple[str, str]]:
    """The counted and other allele by lower-case SNP name, from a .bim or a features table."""
    if path.suffix == ".bim":
        rows = [line.split() for line in read_text(path).splitlines() if line.strip()]
        if any(len(row) != 6 for row in rows):
            raise UserError(f"{path} is not a .bim file: each row needs six fields.")
        return {row[1].lower(): (row[4], row[5]) for row in rows}
    table = read_table(path, "snp")
    columns = (table.text(name) for name in ("snp", "counted_allele", "other_allele"))
    return {
        snp.lower(): (counted, "" if is_missing(other) else other)
        for snp, counted, other in zip(*columns, strict=True)
    }


def is_swapped(variant: Variant, counted: str, other: str) -> bool | None:
    """Whether the file counts the other allele of the pair, or None if it has another pair."""

    def agree(own: str, wanted: str) -> bool | None:
        unknown = own in _UNKNOWN_ALLELES or wanted in _UNKNOWN_ALLELES
        return None if unknown else own.upper() == wanted.upper()

    for swapped, wanted in (False, (counted, other)), (True, (other, counted)):
        verdicts = set(map(agree, (variant.counted_allele, variant.other_allele), wanted))
        if True in verdicts and False not in verdicts:
            return swapped
    return None
