import numpy as np
import pytest

from mlpcore.dataset import prepare
from mlpcore.errors import InputError
from mlpcore.scaling import Scaling, most_inputs


def fitted(kind, raw):
    return Scaling.fit(kind, raw, np.arange(len(raw)), images=False)


def test_robust_inputs_worked_by_hand():
    scaling = fitted("robust", np.array([[1.0], [2], [3], [4], [1e9]]))  # the median is 3, the quartiles 2 apart
    inputs = scaling.apply(np.array([[3.0], [11], [-1e300], [np.nan]]), "float32")
    assert inputs[:, 0] == pytest.approx([0, 4 / (5 / 3), -3, 0])


def test_each_piece_rises_between_two_quantiles():
    raw = np.column_stack([np.arange(161.0), np.arange(161) % 2, np.ones(161)])  # only the first has pieces
    pieces = fitted("piecewise", raw).apply(raw, "float64")[:, 3:]
    assert pieces.mean(axis=0) == pytest.approx(np.zeros(16))
    assert pieces[85] - pieces[0] == pytest.approx([1] * 8 + [0.5] + [0] * 7, abs=0.003)


@pytest.mark.parametrize(("n_columns", "n_inputs"), [(2, 34), (50, 300), (150, 150)])
def test_a_wide_table_gets_fewer_pieces(n_columns, n_inputs):
    raw = np.random.default_rng(0).normal(size=(40, n_columns))
    assert prepare(raw, np.arange(40) % 2, n_classes=2, inputs="piecewise").n_features == n_inputs
    assert n_inputs <= most_inputs("piecewise", n_columns)


def test_ties_blanks_and_near_ties_give_finite_inputs():
    mostly_zero, near_ties = np.r_[np.zeros(97), 1, 2, 9], np.r_[1 + 1e-12 * np.arange(50), np.arange(50)]
    raw = np.column_stack([mostly_zero, near_ties, np.full(100, np.nan)])
    inputs = fitted("piecewise", raw).apply(raw.astype(np.float32), "float32")
    assert np.abs(inputs).max() <= 3
    assert len(np.unique(inputs[:, 0])) == 4


def test_images_are_refused():
    with pytest.raises(InputError, match="inputs=unit"):
        prepare(np.ones((4, 4)), np.arange(4) % 2, n_classes=2, inputs="robust", image_shape=(2, 2))
