"""`kind: genotypes`: allele counts, with every cohort-dependent filter left to the folds."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar, Self

import numpy as np
from pydantic import model_validator

from neurofuse.data import NO_CALL, Array, Block
from neurofuse.errors import UserError, listing
from neurofuse.features.base import CohortKind, DumpedStep, Files, Rows
from neurofuse.features.genotypes.annotation import is_swapped, read_alleles, read_genes, read_names
from neurofuse.io.genotypes import GenotypeFile, Variant, open_genotypes, plink_set
from neurofuse.settings import OneOrMore, Share
from neurofuse.transforms.snp_filter import SnpFilterSettings

_UNIT = "allele count"


class Genotypes(SnpFilterSettings, CohortKind):
    fold_keys: ClassVar[frozenset[str]] = CohortKind.fold_keys | set(SnpFilterSettings.model_fields)

    snps: OneOrMore[str] | None = None
    """The SNPs to read. All are, unless some SNPs or genes are named."""
    snps_file: str | None = None
    """The same, as a text file of names or a table that starts with `snp`."""
    genes: OneOrMore[str] | None = None
    """Genes whose SNPs to read, besides those. It needs `gene_table`."""
    genes_file: str | None = None
    """The same, as a file."""
    gene_table: str | None = None
    """A table with the columns `snp` and `gene`. It also gives `top_genes.tsv`."""
    alleles: str | None = None
    """The alleles to count: a `.bim`, or a copy of another cohort's `features/<modality>.tsv`."""
    min_person_call_rate: Share = 0.9
    """A person with a lower share of calls over the whole file is `failed`."""

    @model_validator(mode="after")
    def _genes_can_be_found(self) -> Self:
        if (self.genes or self.genes_file) and not self.gene_table:
            raise ValueError("choosing genes needs gene_table, with the columns snp and gene")
        return self

    def steps(self, corrections: Sequence[DumpedStep] = ()) -> list[DumpedStep]:
        filters = self.model_dump(include=set(SnpFilterSettings.model_fields))
        # A site shifts allele counts, but has no scale of its own.
        kept = [step for step in corrections if "combat" not in step]
        return [{"snp_filter": filters}, *super().steps(kept)]

    def shared_files(self) -> dict[str, str]:
        roles = ("path", "snps_file", "genes_file", "gene_table", "alleles")
        return {role: path for role in roles if (path := getattr(self, role))}

    def companions(self, path: Path) -> dict[str, Path]:
        return plink_set(path)

    def preview(self, files: Files, wanted: Sequence[str]) -> Rows:
        self._candidates(files)
        if self.alleles:
            read_alleles(files["alleles"])
        return _samples(open_genotypes(files["path"]), wanted, files["path"])[0]

    def read(self, files: Files, wanted: Sequence[str]) -> Rows:
        source = open_genotypes(files["path"])
        rows, columns = _samples(source, wanted, files["path"])
        genes, candidates, doubts = self._candidates(files)
        variants, counts, call_rates, notes = _read_candidates(
            source, columns, candidates, files["path"]
        )
        notes += doubts
        if genes and genes.keys().isdisjoint(variant.snp.lower() for variant in variants):
            raise UserError(f"{files['gene_table']} names none of the SNPs that were read.")
        if self.alleles:
            notes += _align(variants, counts, files["alleles"])
        failures = {
            id_: f"call rate {rate:.1%} is below min_person_call_rate"
            for id_, rate in zip(rows.ids, call_rates, strict=True)
            if rate < self.min_person_call_rate
        }
        legend = [
            {**variant._asdict(), "genes": ",".join(genes.get(variant.snp.lower(), ()))}
            for variant in variants
        ]
        block = Block(counts.T, np.array([variant.snp for variant in variants]), _UNIT)
        return Rows(
            rows.ids, block, {"call_rate": call_rates}, failures, legend, notes, rows.others
        )

    def _candidates(self, files: Files) -> tuple[dict[str, list[str]], set[str] | None, list[str]]:
        """Each SNP's genes; the SNPs that are named or in a named gene, in lower case; notes."""
        genes = read_genes(files["gene_table"]) if self.gene_table else {}
        if not (self.snps or self.snps_file or self.genes or self.genes_file):
            return genes, None, []
        snps = [*(self.snps or ()), *(read_names(files["snps_file"]) if self.snps_file else ())]
        named = [*(self.genes or ()), *(read_names(files["genes_file"]) if self.genes_file else ())]
        wanted = {gene.lower() for gene in named}
        known = {gene.lower() for own in genes.values() for gene in own}
        if unknown := [gene for gene in self.genes or () if gene.lower() not in known]:
            raise UserError(f"{files['gene_table']} has no gene {listing(unknown)}. Check `genes`.")
        in_genes = {snp for snp, own in genes.items() if any(g.lower() in wanted for g in own)}
        absent = [gene for gene in named if gene.lower() not in known]
        note = f"gene_table lacks {len(absent):,} of the genes asked for: {listing(absent, 3)}."
        return genes, in_genes | {snp.lower() for snp in snps}, [note] if absent else []


def _samples(source: GenotypeFile, wanted: Sequence[str], path: Path) -> tuple[Rows, Array]:
    """The ids, as most participants spell theirs, and where in the file the wanted ones are.

    A biobank's file may hold a hundred times the cohort, so the others' calls are never kept.
    """
    listed = set(wanted)
    ids = max(source.spellings, key=lambda spelling: len(listed.intersection(spelling)))
    if twice := [id_ for id_, count in Counter(ids).items() if count > 1 and id_ in listed]:
        raise UserError(
            f"{path} has several samples named {listing(twice)}. "
            "Remove the duplicates, or use FID_IID as the participants' ids."
        )
    columns = np.flatnonzero([id_ in listed or not listed for id_ in ids])
    others = [id_ for id_ in ids if listed and id_ not in listed]
    return Rows([ids[column] for column in columns.tolist()], others=others), columns


def _read_candidates(
    source: GenotypeFile, columns: Array, candidates: set[str] | None, path: Path
) -> tuple[list[Variant], Array, Array, list[str]]:
    """The variants, their counts, each sample's call rate over the whole file, and notes."""
    variants, notes = [], []
    kept = bytearray()  # It grows in place, where joining arrays would need the room twice.
    missed, total, skipped = np.zeros(len(columns)), 0, 0
    for chunk, everyones in source.chunks():
        counts = everyones.take(columns, axis=1)
        missed += (counts == NO_CALL).sum(axis=0, dtype=np.int32)
        total += len(chunk)
        named = [v if v.snp != "." else v._replace(snp=_name_by_place(v)) for v in chunk]
        rows = [r for r, v in enumerate(named) if candidates is None or v.snp.lower() in candidates]
        biallelic = [row for row in rows if "," not in named[row].counted_allele]
        skipped += len(rows) - len(biallelic)
        variants += [named[row] for row in biallelic]
        kept += counts[biallelic].tobytes()
    if not variants:
        raise UserError(f"{path} has none of the SNPs asked for. Check their names.")
    if twice := [snp for snp, count in Counter(v.snp for v in variants).items() if count > 1]:
        raise UserError(f"{path} lists {listing(twice)} more than once. Use `plink2 --rm-dup`.")
    if skipped:
        notes.append(f"Variants with more than two alleles were skipped: {skipped:,}.")
    if absent := candidates and sorted(candidates - {v.snp.lower() for v in variants}):
        notes.append(f"The file lacks {len(absent):,} of the SNPs asked for: {listing(absent, 3)}.")
    return (
        variants,
        np.frombuffer(kept, np.int8).reshape(len(variants), len(columns)),
        1 - missed / total,
        notes,
    )


def _name_by_place(variant: Variant) -> str:
    alleles = sorted([variant.counted_allele, variant.other_allele])
    return ":".join([variant.chromosome, variant.position, *alleles])


def _align(variants: list[Variant], counts: Array, reference: Path) -> list[str]:
    """Count the reference's alleles, in place. A strand is never guessed."""
    wanted, clashes, unlisted = read_alleles(reference), [], 0
    for row, variant in enumerate(variants):
        if (pair := wanted.get(variant.snp.lower())) is None:
            unlisted += 1
        elif (swapped := is_swapped(variant, *pair)) is None:
            own = f"{variant.counted_allele}/{variant.other_allele or '?'}"
            clashes.append(f"{variant.snp} ({own} against {'/'.join(pair)})")
        else:
            variants[row] = variant._replace(counted_allele=pair[0], other_allele=pair[1])
            if swapped:
                counts[row] = np.where(counts[row] == NO_CALL, NO_CALL, 2 - counts[row])
    if clashes:
        raise UserError(
            f"the alleles differ from those in {reference} at {listing(clashes, 5)}. "
            "Put both on one strand with `plink --flip`, or leave these SNPs out."
        )
    if unlisted == len(variants):
        raise UserError(f"{reference} lists none of the file's SNPs. Check `alleles`.")
    note = f"SNPs that `alleles` does not list were left as they are: {unlisted:,}."
    return [note] if unlisted else []
