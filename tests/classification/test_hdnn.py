from dataclasses import replace

import numpy as np
import pytest

from neurofuse.classification import CLASSIFIERS
from neurofuse.classification.base import Examples
from neurofuse.classification.hdnn import layout_of, sequences, stopping_split
from tests.classification.problems import problem


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


def test_regions_line_up_by_name_and_never_by_position():
    x = {"gm": np.array([[1.0, 2]]), "none": np.zeros((1, 0)), "pet": np.array([[3.0, 4]])}
    names = {"gm": np.array(["a", "b"]), "none": np.array([]), "pet": np.array(["c", "a"])}
    examples = Examples(x, np.ones(1), np.zeros(1), 0, names)
    layout = layout_of(examples)
    np.testing.assert_allclose(sequences(layout, x)[0] * layout["size"], [[1, 2, 0], [4, 0, 3]])
    assert layout_of(replace(examples, features={}))["length"] == 4


def test_stopping_watches_other_people_than_it_learns_from():
    persons = np.repeat(np.arange(20), 3)
    learning, watched = stopping_split(Examples({}, np.where(persons < 8, 1, -1), persons, 0))
    assert (len(learning), len(watched)) == (48, 12)
    assert not set(persons[learning]) & set(persons[watched])


@pytest.mark.slow
def test_gradients_match_finite_differences(torch):
    from neurofuse.classification.hdnn_network import Network

    rng = np.random.default_rng(0)
    network = Network(2).double().eval()
    x = torch.tensor(rng.normal(size=(3, 2, 9)))
    shapes = {name: value.shape for name, value in network.named_parameters()}
    values = [torch.tensor(rng.normal(0, 0.2, s), requires_grad=True) for s in shapes.values()]

    def scores(*parameters):
        return torch.func.functional_call(network, dict(zip(shapes, parameters, strict=True)), x)

    assert torch.autograd.gradcheck(scores, values, fast_mode=True)
    assert all(gradient.any() for gradient in torch.autograd.grad(scores(*values).sum(), values))


@pytest.mark.slow
@pytest.mark.parametrize("length", [1, 2, 3, 17])
def test_it_memorises_a_tiny_set_of_any_length(torch, length):
    from neurofuse.classification.hdnn_network import Rows, Schedule, log_odds, train

    x, y = np.random.default_rng(0).normal(size=(8, 3, length)), np.tile([1, -1], 4)
    rows = Rows.of(x, y, np.ones(8))
    parameters, _ = train(rows, rows, Schedule(1e-2, 200, 30), seed=0)
    assert (log_odds(parameters, x) * y > 2).all()


@pytest.mark.slow
def test_a_fit_follows_its_seed_and_leaves_pytorch_as_it_was(torch):
    examples, test = problem()
    hdnn = CLASSIFIERS["hdnn"](epochs=2)
    stream, threads = torch.get_rng_state(), torch.get_num_threads()
    fits = [hdnn.fit(replace(examples, seed=seed), hdnn.points()[0]) for seed in (0, 0, 1)]
    first, again, other = (hdnn.score(fit, test) for fit in fits)
    np.testing.assert_array_equal(first, again)
    assert (first != other).all()
    assert not fits[0].converged
    assert torch.equal(stream, torch.get_rng_state())
    assert threads == torch.get_num_threads()
