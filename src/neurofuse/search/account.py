"""What a fitted target relies on, in the terms of the result tables."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from neurofuse.classification import CLASSIFIERS
from neurofuse.classification.base import Classifier
from neurofuse.data import Array, Block
from neurofuse.search.choice import Choice
from neurofuse.search.method import Method
from neurofuse.search.model import Member, flat_point
from neurofuse.selection import SELECTORS


def account_of(
    method: Method, members: Sequence[Member], choice: Choice, training: Mapping[str, Block]
) -> dict[str, Any]:
    """`training` holds the scaled rows that the members were fitted on."""
    if method.averages:
        account = _of_vote(method, members, choice, training)
    else:
        account = _of_winner(method, members[0], choice)
    account["parameters"] |= {
        "inner_criterion": choice.value,
        "kept": np.count_nonzero(mostly_kept(account["kept"])),
        "fell_back": all(member.selection.fell_back for member in members),
        "converged": all(m.selection.converged and m.fit.converged for m in members),
    }
    return account | {
        "coefficients": sum(member.coefficients for member in members),
        "merits": choice.merits,
    }


def mostly_kept(shares: Array) -> Array:
    """From each feature's share of the vote: those with at least half of the largest share."""
    return (shares > 0) & (shares >= shares.max() / 2)


def _of_winner(method: Method, member: Member, choice: Choice) -> dict[str, Any]:
    (pick,) = choice.picks
    point = flat_point(method.selector_points[pick.selector_index], pick.point, modalities=())
    return {
        "parameters": point | {f"beta_{m}": b for m, b in member.fit.kernel_weights.items()},
        "kept": member.selection.multipliers != 0,
        "weights": member.selection.weights,
        "objective": member.selection.objective,
    }


def _of_vote(
    method: Method, members: Sequence[Member], choice: Choice, training: Mapping[str, Block]
) -> dict[str, Any]:
    widths = [len(block.features) for block in training.values()]
    modality_of, x = (
        np.repeat(list(training), widths),
        np.hstack([b.values for b in training.values()]),
    )
    selectors = [name for s in method.selectors for name in list(SELECTORS.dump(s)) * s.size]
    parts = [*selectors, *map(_classifier_name, method.classifiers)]
    votes = dict.fromkeys([f"beta_{m}" for m in training] + [f"share_{p}" for p in parts], 0.0)
    kept, slopes = np.zeros((2, len(modality_of)))
    for member, pick in zip(members, choice.picks, strict=True):
        used = member.selection.multipliers != 0
        # Side by side, scaled modalities weigh as much as they have columns.
        mix = member.fit.kernel_weights or Counter(modality_of[used].tolist())
        used &= np.isin(modality_of, [modality for modality in mix if mix[modality]])
        for modality, weight in mix.items():
            votes[f"beta_{modality}"] += pick.share * weight / sum(mix.values())
        for part in selectors[pick.selector_index], _classifier_name(member.classifier):
            votes[f"share_{part}"] += pick.share
        kept += pick.share * used
        if member.fit.coefficients is None:
            slopes[used] += _trend(x[:, used], member.score(training))
        else:
            slopes += member.coefficients
    return {
        "parameters": {"members": len(members)} | votes,
        "kept": kept.round(12),
        "weights": slopes,
        "objective": None,
    }


def _classifier_name(classifier: Classifier) -> str:
    ((name, settings),) = CLASSIFIERS.dump(classifier).items()
    return f"{name}_{settings['kernel']}" if isinstance(settings.get("kernel"), str) else name


def _trend(x: Array, scores: Array) -> Array:
    """Slopes that imitate a nonlinear score: one component of partial least squares."""
    direction = (scores - scores.mean()) @ x
    along = x @ direction
    return direction * (direction @ direction) / (along @ along or 1)
