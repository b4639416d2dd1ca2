"""Where the workflow's own files are."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
_CHECKOUT = PACKAGE.parents[1]

# The folder of the Snakefile, atlases/ and config/: a checkout, or the copy that a wheel carries.
WORKFLOW = _CHECKOUT if PACKAGE.parent.name == "src" else PACKAGE / "workflow"
BRAIN_OUTLINE = WORKFLOW / "atlases" / "outline" / "outline.json"
