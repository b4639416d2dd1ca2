"""The `neurofuse` command. Each command imports what it needs, so that --help is quick."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from neurofuse.errors import UserError
from neurofuse.process import exit_without_collecting

app = typer.Typer(
    help="From a cohort's images and tables to a cross-validated diagnosis. "
    "This is research software, not a medical device.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

Config = Annotated[Path, typer.Argument(help="The study's config file.")]
Cores = Annotated[
    str | None,
    typer.Option("--cores", "-c", metavar="N", help="How many cores to use, if not all."),
]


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
    exit_without_collecting()


@app.command()
def run(
    config: Config,
    stages: Annotated[
        list[str] | None,
        typer.Argument(help="Stages to stop after, then any Snakemake options after `--`."),
    ] = None,
    cores: Cores = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", "-n", help="Only show what would run, and why.")
    ] = False,
) -> None:
    """Run a study, redoing only what has changed."""
    from neurofuse.cli.launch import run_study

    with _plain_errors():
        raise typer.Exit(run_study(config, stages or [], cores, dry_run))


@app.command()
def clean(config: Config) -> None:
    """Delete the cached scans that the study no longer uses. Results are left alone."""
    from neurofuse.cli.clean import clean_study

    with _plain_errors():
        clean_study(config)


@app.command()
def predict(
    model: Annotated[Path, typer.Argument(help="A model/ folder from a study's results.")],
    config: Annotated[
        Path, typer.Argument(help="A config that lists the new people and finds their files.")
    ],
    out: Annotated[Path, typer.Option(help="The table to write.")] = Path("scores.tsv"),
    cohort: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Score only this cohort.")
    ] = None,
    work: Annotated[
        Path | None,
        typer.Option(help="Keep the features, quality pictures and logs in this folder."),
    ] = None,
    cores: Cores = None,
) -> None:
    """Score new people with a frozen model. They need no labels."""
    from neurofuse.cli.predict import predict_study

    with _plain_errors():
        predict_study(model, config, out, cohort or [], work, cores)


@app.command()
def demo(
    folder: Annotated[Path, typer.Argument(help="Where to put the demo's data and results.")],
    recipe: Annotated[
        str | None,
        typer.Option(help="A paper's experiments: hao2020, zhang2014 or song2023."),
    ] = None,
    run: Annotated[bool, typer.Option(help="Or only write the files.")] = True,
    cores: Cores = None,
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
    folder: Annotated[
        Path, typer.Argument(help="The folder that holds the study's data.")
    ] = Path(),
    out: Annotated[Path, typer.Option(help="The config file to write.")] = Path("study.yaml"),
) -> None:
    """Look at a folder, and write a commented config for what it holds."""
    from neurofuse.discovery.draft import drafted_config

    with _plain_errors():
        if out.exists():
            raise UserError(f"{out} exists already. Name another file with --out.")
        text, summary = drafted_config(folder, out.parent)
        out.parent.mkdir(parents=True, exist_ok=True)
        out.write_text(text, encoding="utf-8")
    print(f"{summary}\nWrote {out}. Read it through, then run: neurofuse check {out}")


@app.command()
def check(config: Config) -> None:
    """Show who has what, and list every problem. It reads tables and headers alone."""
    from neurofuse.cli.overview import overview
    from neurofuse.plan.study import survey_study

    with _plain_errors():
        problems: list[str] = []
        study = survey_study([config], {}, problems)
        for survey in study.cohorts.values():
            print(*overview(survey, problems), sep="\n", flush=True)
        if problems or study.small_classes:
            raise UserError(*problems, *study.small_classes)
    print("No problems found.")
