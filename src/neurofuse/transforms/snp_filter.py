"""Which SNPs go on: quality filters, then a ranking, all from training rows."""

from dataclasses import replace
from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import Field

from neurofuse.data import Block, as_floats
from neurofuse.errors import UserError, listing
from neurofuse.settings import Settings, Share
from neurofuse.transforms.base import State, Step
from neurofuse.transforms.snp_scores import laplacian_scores, lgd, variance


class SnpFilterSettings(Settings):
    min_call_rate: Share = 0.95
    """Each training fold drops a SNP that is called in a lower share of its people."""
    min_maf: Annotated[float, Field(ge=0, le=0.5)] = 0.01
    """The same for the minor allele's frequency."""
    min_hwe_p: Share = 1e-6
    """The same for the exact Hardy-Weinberg test, on patients and controls together."""
    rank: Literal["variance", "lgd", "laplacian"] = "variance"
    """How the SNPs that pass are ranked for `keep`."""
    keep: Annotated[int, Field(ge=1, le=100_000)] = 10_000
    """At most this many SNPs go on. A warning says when more passed."""


class SnpFilter(SnpFilterSettings, Step):
    narrows: ClassVar[bool] = True

    def fit(self, training: Block) -> State:
        from neurofuse.solvers.genotype_counts import hardy_weinberg_p, tally

        calls = np.ascontiguousarray(training.values)
        counts = tally(calls)
        called = counts.sum(axis=0)
        minor = counts[1] + 2 * np.minimum(counts[0], counts[2])
        passes = {
            "min_call_rate": called / len(calls) >= self.min_call_rate,
            "min_maf": minor / np.maximum(2 * called, 1) >= self.min_maf,
            "min_hwe_p": hardy_weinberg_p(counts) >= self.min_hwe_p,
        }
        columns = np.flatnonzero(np.all(list(passes.values()), axis=0))
        failing = {key: training.features[~passed] for key, passed in passes.items()}
        tolls = "; ".join(
            f"{len(snps):,} fail {key} ({listing(snps[:3].tolist())}{', ...' * (len(snps) > 3)})"
            for key, snps in failing.items()
            if len(snps)
        )
        if not len(columns):
            raise UserError(f"no SNP passes the filters in a training fold: {tolls}. Relax them.")
        passed = len(columns)
        if passed > self.keep:
            if self.rank == "laplacian":
                badness = laplacian_scores(calls, columns)
            else:
                badness = -(lgd if self.rank == "lgd" else variance)(counts[:, columns])
            columns = np.sort(columns[np.argsort(badness, kind="stable")[: self.keep]])
        return {"columns": columns, "passed": np.array(passed), "tolls": np.array(tolls)}

    def apply(self, state: State, block: Block) -> Block:
        kept = block.columns(state["columns"])
        return replace(kept, values=as_floats(kept.values))

    def remark(self, state: State) -> str:
        remarks = [f"In the first fold, {state['tolls']}."] if str(state["tolls"]) else []
        if state["passed"] > self.keep:
            remarks.append(
                f"Of about {int(state['passed']):,} SNPs that pass the filters, each fold keeps "
                f"the {self.keep:,} that rank best by {self.rank}, which ignores the diagnosis."
            )
        return " ".join(remarks)
