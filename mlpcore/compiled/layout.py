"""How the kernel sees settings and memory."""

from typing import NamedTuple

from mlpcore.arrays import Array
from mlpcore.compiled.machine import Pointer

SIGMOID, TANH, RELU, LEAKY_RELU, IDENTITY, QUARTER, SILU, SOFTMAX = range(8)
ACTIVATION_CODES = {
    "sigmoid": SIGMOID,
    "tanh": TANH,
    "relu": RELU,
    "leaky_relu": LEAKY_RELU,
    "identity": IDENTITY,
    "quarter": QUARTER,
    "silu": SILU,
    "softmax": SOFTMAX,
}
SGD, MOMENTUM, ADAM = range(3)
OPTIMIZER_CODES = {"sgd": SGD, "momentum": MOMENTUM, "adam": ADAM}


class State(NamedTuple):
    """What an update rule keeps, each in the shape of the weights."""

    gradient: Pointer
    mean: Pointer
    square: Pointer


class Settings(NamedTuple):
    """Values rather than types, so that one compiled kernel serves every configuration."""

    n_classes: int
    leak: float
    squared_weight: float  # 0 stands for cross-entropy
    scalar_target: bool
    tanh_twice: bool
    output_first: bool
    optimizer: int
    momentum: float
    weight_decay: float
    gain_rate: float


class Extras(NamedTuple):
    """What plain SGD on small batches does without. Given None in their place, numba leaves out their code.

    Each may be empty.
    """

    masks: Array  # (examples, hidden nodes)
    class_weights: Array  # (classes,)
    gains: Array  # four planes, like the parameters
    own_weights: Array  # the first layer before its gains


class Layer(NamedTuple):
    """Every matrix has rows of `width` numbers: `n_out`, padded to whole vectors.

    Padding weights and deltas start at zero and stay there, so no loop needs a remainder.
    """

    n_in: int
    n_out: int
    width: int
    walk: int  # the nodes in a tile of `gather` and `scatter`
    block: int  # and in one of `multiply`
    activation: int
    # A row for each input, then one for the biases. A zero input skips a whole row.
    weights: Pointer
    state: State
    # A row for each example of the batch.
    sums: Pointer
    outputs: Pointer
    slopes: Pointer
    deltas: Pointer


class Inputs(NamedTuple):
    """A batch on its way into a layer.

    Dense: example r starts at values[r * width], and `columns` counts from 0.
    Sparse: it has columns[begins[r]:ends[r]], and values from begins[r] * width. A width of 0 makes all share them.
    """

    sparse: bool
    values: Pointer
    width: int
    columns: Pointer
    begins: Pointer
    ends: Pointer


class Matrix(NamedTuple):
    """Its cell (r, c) is start[r * down + c * across], so swapping those two transposes it."""

    start: Pointer
    n_rows: int
    n_columns: int
    down: int
    across: int
