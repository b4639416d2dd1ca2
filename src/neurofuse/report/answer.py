"""A task's result in plain words. It is the first method's, which was chosen before the test."""

from collections.abc import Iterator

from neurofuse.data import ABSENCE, COVARIATES
from neurofuse.errors import listing
from neurofuse.evaluation.comparisons import ALPHA
from neurofuse.evaluation.intervals import CHANCE_AUC
from neurofuse.report.results import TaskResults
from neurofuse.report.wording import class_title, fixed, p_value, percent, span


def answer(task: TaskResults) -> list[str]:
    """Its paragraphs."""
    parts = _headline(task), _baselines(task), _other_methods(task)
    return list(filter(None, map(" ".join, parts)))


def _headline(task: TaskResults) -> Iterator[str]:
    figures, names = task.methods[task.first], [row["class"] for row in task.classes]
    titles = list(map(class_title, names))
    auc, two = figures["auc"], len(names) == 2
    told = f"told {titles[1]} from {titles[0]}" if two else f"told {listing(titles, 20)} apart"
    kind = " ".join(["pooled"] * (auc["basis"] == "pooled") + ["mean"] * (not two) + ["AUC"])
    value = fixed(auc["value"])
    yield (
        f"{task.first} {told} with {'an' if kind == 'AUC' else 'a'} {kind} of {value} "
        f"(95% interval {span(auc['ci_low'], auc['ci_high'])}) in {int(auc['persons']):,} people, "
        f"{_design(task, int(auc['persons']))}."
    )
    beats_chance = auc["ci_low"] > CHANCE_AUC
    yield (
        "Chance is 0.5." if beats_chance else "That does not show it to beat chance, which is 0.5."
    )
    metrics = ("sensitivity", "specificity") if two else [f"sensitivity_{name}" for name in names]
    rates = [
        f"{percent(figures[metric]['value'])} of {name}" + f" ({metric})" * two
        for metric, name in zip(metrics, titles[::-1] if two else titles, strict=True)
    ]
    yield f"It was right for {', '.join(rates[:-1])} and {rates[-1]}."
    aim = task.cohort.settings["tasks"][task.name]["operating_point"] or {}
    yield from (f"Its threshold aimed at a {key} of {percent(x)}." for key, x in aim.items() if x)
    if test := task.permutations.get(task.first):
        shuffles = int(test["permutations"])
        yield f"Against {shuffles:,} shuffles of the labels, p is {p_value(test['p'])}."


def _design(task: TaskResults, tested: int) -> str:
    validation = task.cohort.settings["validation"]
    match validation["design"]:
        case "folds":
            repeats = f", repeated {validation['repeats']} times" * (validation["repeats"] > 1)
            return f"by nested {validation['folds']}-fold cross-validation{repeats}"
        case "leave_one_out":
            return "each left out of training in turn"
        case "leave_one_site_out":
            return "with each site left out of training in turn"
        case {"test_on": sites}:
            others = task.persons - tested
            return f"all from {listing(sites)}, after training on {others:,} others"
    return "on the splits that the config gave"


def _baselines(task: TaskResults) -> Iterator[str]:
    alone = {rows["auc"]["modalities"]: rows["auc"]["value"] for rows in task.baselines.values()}
    for block, subject in (COVARIATES, "Covariates alone"), (ABSENCE, "Missingness alone"):
        if block in alone:
            yield f"{subject} gave an AUC of {fixed(alone.pop(block))}."
    if alone:
        ranked = sorted(alone.items(), key=lambda pair: -pair[1])
        yield f"Each modality alone gave: {listing(f'{m} {fixed(auc)}' for m, auc in ranked)}."


def _other_methods(task: TaskResults) -> Iterator[str]:
    if not (others := task.whole[1:]):
        return
    aucs = [task.methods[method]["auc"]["value"] for method in others]
    reach = " to ".join(dict.fromkeys(fixed(end(aucs)) for end in (min, max)))
    subject = others[0] if len(others) == 1 else f"The other {len(others)} methods"
    yield f"{task.first} is shown here because the config lists it first. {subject} gave {reach}."
    tests = {method: task.against_first(method) for method in others}
    clear = {m: t["difference"] for m, t in tests.items() if t and t["p_holm"] < ALPHA}
    for word, sign in ("better", 1), ("worse", -1):
        if methods := [method for method, gap in clear.items() if gap * sign > 0]:
            yield f"By a paired test, {listing(methods)} did {word}."
    if not clear:
        yield "No paired test shows a difference from the first."
    if max(aucs) > task.methods[task.first]["auc"]["value"]:
        yield "Reporting the best of them would flatter it, since it was picked after the test."
