"""Whether a whole-brain CBF can be believed, and if not, why."""

from neurofuse.errors import UnusableScan

# A tenfold error in any flow from 15 to 100 falls outside the first range.
_POSSIBLE = (10, 150)
_USUAL = (20, 100)
_GE_FACTOR = 32


def judge_flow(flow: float, m0_type: str | None, from_difference: bool) -> tuple[str, ...]:
    """Refuse an impossible flow, and flag an unusual one. A finished map has no `m0_type`."""
    if _USUAL[0] <= flow <= _USUAL[1]:
        return ()
    found = f"whole-brain CBF of {flow:.3g} mL/100 g/min (usually {_USUAL[0]} to {_USUAL[1]})"
    if not _POSSIBLE[0] <= flow <= _POSSIBLE[1]:
        raise UnusableScan(f"implausible {found}: {_cause(flow, m0_type, from_difference)}.")
    if flow < _USUAL[0]:
        return (f"unusual {found}: look for poor labelling, late arrival or an M0 scaled too high",)
    scale = "summed averages (`difference_divisor`)" if from_difference else "a suppressed M0"
    return (f"unusual {found}: look for anaemia, {scale} or a wrong `m0_divisor`",)


def _cause(flow: float, m0_type: str | None, from_difference: bool) -> str:
    if m0_type is None:
        return "the cbf volumes are used as they are, and may be in other units. Rescale them"
    if flow <= -1:
        if from_difference:
            return "the difference image may be label minus control. Negate it"
        return (
            "label and control are probably swapped, perhaps by an undeclared M0 volume before "
            "them. Correct aslcontext.tsv or `volume_order`"
        )
    if flow < 1:
        return (
            "there is next to no signal, so labelling failed, or the volumes are not in the stated "
            "order (`volume_order`), or M0 is on a far larger scale (`m0_divisor`)"
        )
    if flow < _POSSIBLE[0]:
        return (
            "M0 is probably scaled tenfold too high. If so, and labelling did not fail, divide it "
            "by a further 10 with `m0_divisor`"
        )
    if m0_type == "Absent":
        return (
            "the controls that stand in for M0 are probably background-suppressed. "
            "Name a true M0 image with `m0`"
        )
    tenfold = "M0 may be scaled tenfold too low (`m0_divisor: 0.1`)"
    if not from_difference:
        return f"{tenfold}, or be background-suppressed (name a true M0 image with `m0`)"
    causes = [
        f"GE's factor of {_GE_FACTOR} may remain in the difference image (set "
        f"`difference_divisor` to {_GE_FACTOR} times the number of averages)",
        "the image may be a finished CBF map (use `kind: cbf`)",
        tenfold,
    ]
    return ", or ".join(causes if flow / _GE_FACTOR >= _USUAL[0] else causes[::-1])
