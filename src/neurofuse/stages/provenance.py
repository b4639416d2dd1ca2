"""Stage `evaluate`: the resolved config and the package versions, kept beside the figures."""

from pathlib import Path
from typing import Any

import yaml

from neurofuse.io.artifacts import write_text, write_tsv


def run(resolved: dict[str, Any], installed: dict[str, str], config: Path, versions: Path) -> None:
    heading = (
        "# Every setting that was used. Relative paths start at the original config's folder.\n"
    )
    write_text(config, heading + yaml.safe_dump(resolved, allow_unicode=True))
    write_tsv(versions, ["package", "version"], installed.items())
