"""The `neurofuse` command. Each command imports what it needs, so that --help is quick."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from neurofuse.errors import UserError

app = typer.Typer(
    help="From a cohort's images and tables to a cross-validated diagnosis. "
    "This is research software, not a medical device.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

Config = Annotated[Path, typer.Argument(help="The study's config file.")]
Cores = Annotated[str, typer.Option("--cores", "-c", metavar="N", help="How many cores to use.")]


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except (UserError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        raise typer.Exit(1) from None


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"neurofuse {version('neurofuse')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    pass


@app.command()
def run(
    config: Config,
    stages: Annotated[
        list[str] | None,
        typer.Argument(help="Stages to stop after, then any Snakemake options after `--`."),
    ] = None,
    cores: Cores = "all",
) -> None:
    """Run a study, redoing only what has changed."""
    from neurofuse.cli.launch import run_study

    with _plain_errors():
        raise typer.Exit(run_study(config, stages or [], cores))


@app.command()
def demo(
    folder: Annotated[Path, typer.Argument(help="Where to put the demo's data and results.")],
    recipe: Annotated[
        str | None,
        typer.Option(help="A paper's experiments: hao2020, zhang2014 or song2023."),
    ] = None,
    run: Annotated[bool, typer.Option(help="Or only write the files.")] = True,
    cores: Cores = "all",
) -> None:
    """Write a synthetic cohort and analyse it."""
    from neurofuse.cli.launch import run_study
    from neurofuse.demo import write_demo

    with _plain_errors():
        config = write_demo(folder, recipe)
        if run:
            raise typer.Exit(run_study(config, [], cores))
    print(f"Wrote {config}. Run it with: neurofuse run {config}")


@app.command()
def init(
    path: Annotated[Path, typer.Argument(help="The file to write, or its folder.")] = Path(),
) -> None:
    """Write a commented starter config."""
    from neurofuse.paths import WORKFLOW

    config = path if path.suffix.lower() in {".yaml", ".yml"} else path / "study.yaml"
    with _plain_errors():
        if config.exists():
            raise UserError(f"{config} exists already. Name another file.")
        config.parent.mkdir(parents=True, exist_ok=True)
        config.write_bytes((WORKFLOW / "config" / "starter.yaml").read_bytes())
    print(f"Wrote {config}. Edit it, then run: neurofuse check {config}")


@app.command()
def check(config: Config) -> None:
    """List every problem in a study, without computing anything."""
    from neurofuse.cli.overview import print_overview
    from neurofuse.plan.study import check_study

    with _plain_errors():
        print_overview(check_study([config]))
