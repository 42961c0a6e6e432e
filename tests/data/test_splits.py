import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import TimeSeriesSplit

from experiments.data.splits import Splitter, strata_of


@given(st.lists(st.integers(1, 40), min_size=2, max_size=5), st.integers(2, 7), st.integers(0, 3))
def test_a_shuffle_validates_every_row_once_and_shares_out_each_class(counts, folds, shuffle):
    labels = np.repeat(np.arange(len(counts)), counts)
    held = np.array([Splitter(labels, None, 0, folds).held(shuffle * folds + fold) for fold in range(folds)])
    assert (held.sum(axis=0) == 1).all()
    assert np.ptp(held.sum(axis=1)) <= 1
    assert all(np.ptp(held[:, labels == at].sum(axis=1)) <= 1 for at in range(len(counts)))


@given(st.lists(st.integers(1, 30), min_size=5, max_size=40), st.sampled_from([None, 2, 5]), st.integers(0, 9))
def test_no_group_is_on_both_sides_and_no_side_is_empty(sizes, folds, seed):
    groups = np.repeat(7 * np.arange(len(sizes)), sizes)
    held = Splitter(np.arange(len(groups)) % 3, groups, 0.2, folds).held(seed)
    assert held.any()
    assert not held.all()
    assert not set(groups[held]) & set(groups[~held])


@pytest.mark.parametrize("grouped", [False, True])
def test_shuffles_differ_and_keep_a_rare_class_in_every_fold(grouped):
    groups = np.repeat(np.arange(100), np.random.default_rng(0).integers(3, 12, 100))
    labels = (groups % 10 == 0).astype(int)
    splitter = Splitter(labels, groups if grouped else None, 0, 5)
    held = np.array([splitter.held(seed) for seed in range(10)])
    assert np.abs(held.mean(axis=1) - 0.2).max() < 0.02
    assert (held @ labels > 0).all()
    assert (held[5:] & held[0]).sum(axis=1).max() < 0.5 * held[0].sum()


def test_a_giant_group_is_trained_on():
    groups = np.r_[np.zeros(900, int), 1 + np.arange(100)]
    for name in range(5):
        assert not Splitter(np.zeros(1000, int), (groups + name) % 101, 0.2).held()[:900].any()


def test_each_fold_of_a_regression_spans_its_range():
    target = np.random.default_rng(0).lognormal(size=500)
    splitter = Splitter(strata_of(target, True), None, 0, 5)
    assert [(target[splitter.held(seed)] > np.quantile(target, 0.9)).sum() for seed in range(5)] == [10] * 5


def test_the_folds_that_stored_trials_rest_on_stay_as_they_are():
    labels = np.arange(12) % 2
    assert np.flatnonzero(Splitter(labels, None, 0, 3).held(4)).tolist() == [4, 7, 10, 11]
    assert np.flatnonzero(Splitter(labels, np.arange(12) // 2, 0, 3).held(4)).tolist() == [6, 7, 10, 11]


def test_forward_folds_are_scikit_learns():
    times = np.random.default_rng(0).permutation(60)
    splitter = Splitter(np.zeros(60, int), None, 0, 5, times)
    for seed, (training, held) in enumerate(list(TimeSeriesSplit(5).split(times)) * 2):
        assert sorted(times[splitter.training(seed)]) == training.tolist()
        assert sorted(times[splitter.held(seed)]) == held.tolist()


@given(st.lists(st.integers(1, 30), min_size=6, max_size=20), st.sampled_from([None, 2, 5]), st.integers(0, 9))
def test_a_forward_split_parts_no_time_and_no_group(counts, folds, seed):
    times = np.repeat(np.arange(len(counts)), counts)
    splitter = Splitter(times, None, 0.2, folds, times)
    assert times[splitter.training(seed)].max() + 1 == times[splitter.held(seed)].min()
    groups = times + np.arange(len(times)) % 3
    splitter = Splitter(times, groups, 0.2, folds, times)
    training, held = splitter.training(seed), splitter.held(seed)
    assert (times[training][:, None] < times[held]).all()
    assert not set(groups[training]) & set(groups[held])
