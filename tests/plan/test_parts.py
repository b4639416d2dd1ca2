from hypothesis import given
from hypothesis import strategies as st

from neurofuse.stages.parts import Part


@given(st.text(), st.sampled_from([1, 2, 8, 64]), st.sampled_from([1, 4, 32]))
def test_the_parts_that_hold_one_id_know_of_each_other(id_, first, second):
    (own,), (other,) = (
        [part for number in range(1, total + 1) if (part := Part(number, total)).holds(id_)]
        for total in (first, second)
    )
    sharing = [n for n in range(1, second + 1) if own.may_share_ids(Part(n, second))]
    assert other.number in sharing
    assert len(sharing) == max(1, second // first)


@given(st.integers(1, 100), st.integers(1, 64))
def test_parts_share_the_folds_without_gaps(count, total):
    assert [k for n in range(1, total + 1) for k in Part(n, total).share(count)] == list(
        range(count)
    )


@given(st.integers(1, 100), st.integers(1, 20), st.integers(1, 20))
def test_the_parts_that_hold_one_fold_know_of_each_other(count, first, second):
    for own in (Part(number, first) for number in range(1, first + 1)):
        others = [Part(number, second) for number in range(1, second + 1)]
        covered = {k for other in others if own.may_share_folds(other) for k in other.share(count)}
        assert covered >= set(own.share(count))
