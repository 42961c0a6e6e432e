import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import ParameterGrid
from sklearn.pipeline import Pipeline
from sklearn.tree import DecisionTreeClassifier

from experiments.core.conditions import Conditions, as_conditions
from experiments.core.space import Space
from mlpcore.errors import InputError

VALUES = st.lists(st.integers(0, 3), min_size=1, max_size=3, unique=True)


def space_of(grids):
    values = {}

    def add(key, more):
        values[key] = sorted({*values.get(key, ()), *more})

    for key, more in (entry for grid in grids for entry in grid.items()):
        add(key, more)
    when, skip = as_conditions(grids, default=lambda key, grid: add(key, [0]) or 0)
    return Space(values, conditions=Conditions(when, skip))


@given(st.lists(st.dictionaries(st.sampled_from("abcd"), VALUES), min_size=2, max_size=4))
def test_the_points_are_those_of_scikit_learn(grids):
    def with_defaults(points):
        return {tuple(point.get(key, 0) for key in "abcd") for point in points}

    points = space_of(grids).grid()
    assert with_defaults(points) == with_defaults(ParameterGrid(grids))
    assert len(points) == len(with_defaults(points))


def test_many_families_make_a_sum_and_not_a_product():
    space = space_of([{"model": [n]} | {f"{key}{n}": [1, 2, 3, 4] for key in "abc"} for n in range(6)])
    assert space.grid_size == len(space.grid()) == 6 * 4**3


def test_model_families_each_get_their_own_keys(sweep):
    linear, tree = LogisticRegression(max_iter=300), DecisionTreeClassifier()
    keys = {"objective": Pipeline([("model", None)]), "seeds": 1, "val": 0.5}
    found = sweep([{"model": [linear], "model__C": [1e-6]}, {"model": [tree], "model__max_depth": [1, 4]}], **keys)
    cells = found.trials[["model__C", "model__max_depth"]].fillna(0).to_numpy().tolist()
    assert cells == [[1e-6, 0], [0, 1], [0, 4]]
    assert found.best_params == {"model": tree, "model__max_depth": 4}
    # A suggested call writes each estimator twice.
    when = {"model__C": {"model": LogisticRegression(max_iter=300)}}
    assert len(sweep({"model": [linear, tree], "model__C": [1e-6, 1]}, when=when, **keys).trials) == 3


def test_a_key_that_one_grid_lacks_has_its_default_there(sweep):
    found = sweep([{"hidden": [2, [2, 2]]}, {"lr": [0.01]}], seeds=1, epochs=1)
    assert found.trials["hidden"].tolist()[:2] == ["2", "[2,2]"]
    assert (found.trials["lr"] == 0.01).tolist() == [False, False, True]


@pytest.mark.parametrize(
    ("grids", "keys", "words"),
    [
        (["lr"], {}, "A grid is a dict"),
        ([{"lr": []}, {"lr": [1]}], {}, "no values"),
        ([{"lr": "0.1,0.2"}, {"lr": [1]}], {}, "different ranges"),
        ([{"lr": [2]}, {"lr": [1]}], {"ablate": True}, "Leave out ablate"),
    ],
)
def test_a_list_that_cannot_be_one_space_is_refused(sweep, grids, keys, words):
    with pytest.raises(InputError, match=words):
        sweep(grids, **keys)
