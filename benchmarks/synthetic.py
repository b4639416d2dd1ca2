"""A synthetic study on disk, for the benchmarks that run the real command."""

import numpy as np
import yaml

from neurofuse.io.artifacts import write_tsv

REGIONS = [f"region{number}" for number in range(1, 91)]


class Study:
    """Half of its people are ill."""

    def __init__(self, folder, people):
        folder.mkdir(parents=True)
        self.folder, self.config, self.results = folder, folder / "study.yaml", folder / "results"
        self.rng = np.random.default_rng(0)
        self.subjects = [f"sub-{number:05}" for number in range(people)]
        self.ill = np.arange(people) % 2
        rows = zip(self.subjects, np.array(["CN", "AD"])[self.ill], strict=True)
        write_tsv(folder / "participants.tsv", ["participant_id", "diagnosis"], rows)

    def regional_values(self):
        """Correlated regions, of which 12 follow a severity that overlaps between the classes."""
        rng, people = self.rng, len(self.subjects)
        noise = rng.normal(size=(people, 90))
        noise += rng.normal(size=(people, 5)) @ rng.normal(0, 0.4, (5, 90))
        noise[:, :12] -= np.outer(rng.normal(1.2 * self.ill), rng.uniform(0.2, 0.8, 12))
        return np.exp(0.05 * noise)

    def write_tables(self):
        """Two of 90 regions. Gives them as modalities."""
        for name in ("gm", "fdg"):
            values = self.regional_values().tolist()
            rows = ([subject, *row] for subject, row in zip(self.subjects, values, strict=True))
            write_tsv(self.folder / f"{name}.tsv", ["participant_id", *REGIONS], rows)
        return {name: {"kind": "table", "path": f"{name}.tsv"} for name in ("gm", "fdg")}

    def configure(self, modalities, **settings):
        cohort = {
            "participants": {"path": "participants.tsv", "label": "diagnosis"},
            "modalities": modalities,
            "tasks": {"ad": {"positive": ["AD"], "negative": ["CN"]}},
        }
        self.config.write_text(yaml.safe_dump(settings | {"cohorts": {"large": cohort}}))
