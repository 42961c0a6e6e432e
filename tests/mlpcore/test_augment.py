import numpy as np
import pytest

from mlpcore import augment
from mlpcore.compiled import engine
from mlpcore.compiled.cache import compiled
from mlpcore.compiled.warp import warp
from mlpcore.dataset import prepare
from mlpcore.network import Network
from mlpcore.spec import Spec
from mlpcore.training import make_engine, train


@pytest.mark.parametrize("name", ["numpy", "compiled"])
def test_a_displacement_is_added_to_the_position_that_the_map_gives(name):
    network = Network(Spec(hidden=(), dtype="float64", engine=name), 2, [np.zeros((7, 2))])
    image = np.array([[1.0, 2, 3], [4, 5, 6]]).reshape(1, 2, 3, 1)
    one_to_the_right = np.array([[[1.0, 0, 0], [0, 1, 1]]])
    displacements = np.zeros((1, 2, 2, 3), np.float32)
    displacements[0, 0, 0, 0], displacements[0, 1, 1, 2] = 0.5, -0.25
    warped = make_engine(network).warp(image, one_to_the_right, displacements)
    np.testing.assert_allclose(warped[0, :, :, 0], [[3.5, 3, 0], [5, 6, 1.5]])


def test_displacements_have_the_stated_size_and_smoothness():
    fields = augment.random_displacements(np.random.default_rng(0), 5000, 51, 25)
    np.testing.assert_allclose(fields[:, 0].std(axis=0), 0.04 * 51, rtol=0.05)
    np.testing.assert_allclose(fields[:, 1].std(axis=0), 0.04 * 25, rtol=0.05)
    # Noise smoothed by a Gaussian of width s has the correlation exp(-d² / 4s²) at a distance d.
    correlation = np.corrcoef(fields[:, 0, 16, 0], fields[:, 0, 34, 0])[0, 1]
    assert correlation == pytest.approx(np.exp(-1), abs=0.04)


def test_elastic_distortion_weakens_and_affine_maps_are_scaled_with_it():
    assert [augment.elastic_strength(progress) for progress in (0, 0.5, 1)] == pytest.approx([1.2, 0.95, 0.7])
    maps = augment.random_maps(np.random.default_rng(0), 1, 4, 4, strength=0)
    np.testing.assert_allclose(maps[0], [[1, 0, 0], [0, 1, 0]])


@pytest.mark.parametrize("kind", ["affine", "elastic"])
def test_the_warp_is_compiled_before_training_is_timed(kind, monkeypatch):
    function = compiled.__wrapped__(warp, "float64", kind)
    monkeypatch.setattr(engine, "compiled", lambda *variant: function if variant[0] is warp else compiled(*variant))
    spec = Spec(hidden=(), augment=kind, dtype="float64")
    make_engine(Network(spec, 2, [np.zeros((5, 2))]))
    ready = function.signatures
    train(spec, prepare(np.eye(4), np.arange(4) % 2, n_classes=2, dtype="float64", image_shape=(2, 2)), seed=0)
    assert function.signatures == ready
