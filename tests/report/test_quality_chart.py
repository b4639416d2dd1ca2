import numpy as np
import pytest

from neurofuse.report.charts.quality import quality_chart


def chart_of(people, names_people=True):
    motion = np.random.default_rng(0).normal(0.2, 0.03, people)
    motion[[3, 4, 5, 6]] = 0.9, 1.5, 0.7, 0.5
    motion[7] = np.nan
    rows = [{"participant_id": f"sub-{n}x", "label": "AB"[n % 2]} for n in range(people)]
    return quality_chart("rest", {"mean_fd_mm": motion}, rows, names_people)


@pytest.mark.parametrize("people", [40, 5000])
def test_the_farthest_are_named_and_size_does_not_grow_with_people(people):
    svg = chart_of(people).svg()
    assert [n for n in range(8) if f"sub-{n}x" in svg] == [3, 4, 5]
    assert len(svg) < 30_000


def test_an_anonymous_chart_and_its_table_name_nobody():
    chart = chart_of(40, names_people=False)
    assert "sub-" not in chart.svg() + str(chart.table)
