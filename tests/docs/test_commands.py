"""The manual's commands, from its blocks, tables and sentences."""

import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import typer
from snakemake.cli import get_argument_parser

from neurofuse.cli import app
from neurofuse.paths import WORKFLOW
from tests.docs.pages import ROOT, code_in, named_file
from tests.folders import edit_config, neurofuse

COMMANDS = typer.main.get_command(app).commands
PROGRAMS = r"neurofuse|snakemake|make|python|pytest|pip|source"
# Any other program is known by the option that follows it.
IS_COMMAND = re.compile(rf"({PROGRAMS}) .+|\.ci/.+|[a-z][\w.-]* --?[a-z].*")
IS_OPTION = re.compile(r"(-- )?--?[a-zA-Z].*")
PLACEHOLDERS = {
    "--recipe NAME": "--recipe song2023",
    "--cohort NAME": "--cohort clinic",
    "demo DIR": "demo elsewhere",
    "DIR": "derivatives",
    "/data/clinic": "derivatives",
    "MODEL": "results/clinic/tasks/ad_vs_cn/auto/model",
    "STAGE...": "features",
    "STAGE": "features",
    "OPTIONS": "--keep-going",
    "N": "1",
}


def words_of(line):
    """With every optional part given, and its placeholders filled."""
    line = re.sub(r"(?<= )\[(.*?)\]", r"\1", line)
    for placeholder, value in PLACEHOLDERS.items():
        line = re.sub(rf"(?<= ){re.escape(placeholder)}(?= |$)", value, line)
    return tuple(shlex.split(line, comments=True))


# The lines of a block run in turn, in one folder.
TEXTS = [*code_in("sh"), *(code for code in code_in("inline") if IS_COMMAND.fullmatch(code.text))]
SCRIPTS = sorted({tuple(filter(None, map(words_of, code.text.splitlines()))) for code in TEXTS})
LINES = sorted({words for script in SCRIPTS for words in script})
OPTIONS = sorted({words_of(c.text) for c in code_in("inline") if IS_OPTION.fullmatch(c.text)})


def is_target(words):
    return re.search(rf"^{words[1]}:", (ROOT / "Makefile").read_text(), re.MULTILINE)


def is_in_the_environment(words):
    return "-m venv .venv\n" in (ROOT / "Makefile").read_text() and words[1] == ".venv/bin/activate"


def is_installable(words):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    return words[2] in (".", *(f".[{extra}]" for extra in extras))


def is_script(words):
    path = words[2].replace(".", "/") + ".py" if words[1] == "-m" else words[1]
    return '__name__ == "__main__"' in (ROOT / path).read_text("utf-8")


def names_files(words):
    return all((ROOT / word).exists() for word in words if "/" in word)


def parses(words):
    """Raises for an option, or a value, that the command does not take."""
    if words[0] == "neurofuse":
        given = COMMANDS[words[1]].make_context(words[1], list(words[2:])).params
        words = ("snakemake", *(given.get("stages") or ()))
    return get_argument_parser().parse_args(words[1:])


# These are not run here, for the reason given, but must name what exists.
NOT_RUN = {
    "make ": is_target,  # CI itself, the install, the demo (in tests/workflow) and the benchmarks
    ".ci/": names_files,  # CI itself
    "pytest ": names_files,  # part of CI
    "source ": is_in_the_environment,  # the tests run in it
    "pip install ": is_installable,  # needs a network; `make test-installs` does it
    "python -m benchmarks.": is_script,  # minutes each, with peers or real data
    "python docs/reference.py": is_script,  # would write to the clone; test_pages.py runs it
    "neurofuse run study.yaml -- --software-deployment-method conda": parses,  # `make test-system`
}
OTHERS_COMMANDS = {"cp -a", "rsync -a", "plink --pca", "plink --recode A"}
# These run with a further option, so that they stop early.
CUT_SHORT = {
    r".*--profile \S*slurm.*": "--dry-run",  # needs a cluster; `make test-system` starts one
    r"neurofuse demo .*": "--no-run",  # minutes each; tests/workflow/test_examples.py runs them
    r"neurofuse (run|check|predict|clean|demo)": "--help",  # only a name
}


def stand_in(words):
    return next((NOT_RUN[start] for start in NOT_RUN if " ".join(words).startswith(start)), None)


def is_run(words):
    return not stand_in(words) and " ".join(words) not in OTHERS_COMMANDS


def arguments_of(words):
    line = " ".join(words)
    return (*words, *(option for form, option in CUT_SHORT.items() if re.fullmatch(form, line)))


@pytest.mark.parametrize("words", LINES, ids=" ".join)
def test_a_command_is_ours_or_is_listed_and_names_what_exists(words):
    if not is_run(words):
        assert " ".join(words) in OTHERS_COMMANDS or stand_in(words)(words)
    elif "--help" not in arguments_of(words):
        # Without a config, Snakemake would run the demo in the clone.
        assert words[0] == "neurofuse" or (words[0] == "snakemake" and "--configfile" in words)
        assert parses(words)


@pytest.mark.parametrize("words", OPTIONS, ids=" ".join)
def test_an_option_is_ours_or_snakemakes(words):
    ours = {name for c in COMMANDS.values() for p in c.params for name in p.opts + p.secondary_opts}
    options = [word for word in words if word != "--"]
    if len(options) == 1:
        assert options[0] in ours or options[0] in get_argument_parser().format_help().split()
    else:
        assert options[0] in ours or parses(("snakemake", *options))


def test_every_file_in_the_manual_is_used_by_a_command_on_its_page():
    for file in filter(named_file, code_in("yaml")):
        assert any(named_file(file) in c.text for c in code_in("sh") if c.page == file.page)


RUN = [script for script in SCRIPTS if any(map(is_run, script))]


def prepare_for_init(folder):
    """No config yet, and a folder of data that holds one modality."""
    (folder / "study.yaml").unlink()
    shutil.rmtree(folder / "results")
    shutil.rmtree(folder / "derivatives" / "fmriprep")
    shutil.copy(folder / "participants.tsv", folder / "derivatives")


@pytest.mark.slow
@pytest.mark.parametrize("script", RUN, ids=lambda script: "; ".join(map(" ".join, script)))
def test_a_command_runs(script, study):
    for file in filter(named_file, code_in("yaml")):
        (study / named_file(file)).write_text(file.text)
    for name in "Snakefile", "rules", "scripts", "envs", "config":  # As in a checkout.
        (study / name).symlink_to(WORKFLOW / name)
    for program, *arguments in map(arguments_of, filter(is_run, script)):
        if arguments[0] == "init":
            prepare_for_init(study)
        command = [Path(sys.executable).with_name(program), *arguments]
        done = subprocess.run(command, cwd=study, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.slow
def test_a_dry_run_prints_what_the_manual_shows(study):
    (session,) = code_in("console")
    command, shown = session.text.removeprefix("$ neurofuse ").split("\n", 1)
    edit_config(study / "study.yaml", {"clinic.modalities.fdg.reference": "pons"})
    assert neurofuse(*command.split(), cwd=study) == shown
