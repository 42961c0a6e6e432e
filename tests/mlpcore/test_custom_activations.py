import numpy as np
import pytest

from mlpcore import custom_activations
from mlpcore.custom_activations import Source
from mlpcore.dataset import prepare
from mlpcore.errors import InputError
from mlpcore.spec import Spec
from mlpcore.training import train

TANH = "def f(z): return np.tanh(z)\n"


def source(code):
    return Source("own.py", "f", f"import numpy as np\n{code}")


@pytest.mark.parametrize(
    ("code", "built_in"),
    [
        (TANH, "tanh"),
        (TANH + "def f_slope(z): return 1 - f(z) ** 2", "tanh"),
        ("def f(z):\n    z[z < 0] = 0\n    return z", "relu"),
        ("f = lambda z: z / (1 + np.exp(-z))", "silu"),
    ],
)
def test_a_copy_of_a_built_in_activation_trains_as_that_does(code, built_in):
    rng = np.random.default_rng(0)
    data = prepare(5 * rng.normal(size=(40, 4)), np.arange(40) % 3, n_classes=3, dtype="float64")
    keys = {"hidden": [6, 5], "lr": 0.01, "batch": 4, "epochs": 2, "dtype": "float64", "init_scale": 1}
    own, own_history = train(Spec(act=source(code).load(), **keys), data, 0)
    known, known_history = train(Spec(act=built_in, engine="numpy", **keys), data, 0)
    assert own.spec.engine == "numpy"
    for ours, theirs in zip(own.layers, known.layers, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-7)
    np.testing.assert_allclose(own_history.health_after, known_history.health_after, atol=0.005)


def test_a_numerical_slope_is_exact_in_single_precision():
    sums = np.linspace(-5, 5, 12, dtype=np.float32).reshape(3, 4)
    slope = custom_activations.loaded(source("def f(z): return np.sin(z)").load()).slope(sums)
    assert slope.dtype == np.float32
    np.testing.assert_allclose(slope, np.cos(sums), atol=1e-6)


def test_the_id_follows_the_code_that_the_function_uses():
    code = "SCALE = 2\ndef helper(z): return SCALE * z\ndef f(z): return helper(z)\ndef other(z): return z\n"
    same = [code + "# a note", code.replace("return z\n", "return -z\n")]
    changed = [code.replace("2", "3"), code.replace("SCALE * z", "z"), code + "def f_slope(z): return 2"]
    assert {source(text).id for text in same} == {source(code).id}
    assert len({source(text).id for text in (code, *changed)}) == 4


@pytest.mark.parametrize(
    ("code", "message"),
    [
        (TANH + "def f_slope(z): return 1 - z**2", "f_slope in own.py is not the slope of f: at z=8 it gives -63"),
        ("def f(z): return max(z, 0)", "raised ValueError.*\n.*np.maximum"),
        ("def f(z): z + 1", "an array of the shape that it gets"),
        ("def f(z): return np.log(z)", "not finite at z=-8"),
        ("def f(z): return z - z.mean()", "its own sum alone"),
        ("def f(z) return z", "SyntaxError"),
        ("raise SystemExit(1)", "SystemExit"),
        ("def ff(z): return z", "no function f. Did you mean ff"),
        ("from tests import helpers\n" + TANH, "imports tests, whose changes"),
    ],
)
def test_a_faulty_function_is_refused(code, message):
    with pytest.raises(InputError, match=message):
        source(code).load()
