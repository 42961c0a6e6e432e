"""The structs and integer codes through which the kernel sees the settings and the memory."""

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
    """An optimizer's state. Each buffer has the shape of the weights."""

    gradient: Pointer
    mean: Pointer
    square: Pointer


class Settings(NamedTuple):
    """The hyperparameters as run-time values, not types, so that one compiled kernel serves every configuration."""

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
    """Inputs that plain SGD on small batches does not need. Each array may be empty.

    If the kernel is given None instead, numba compiles it without the code that uses them.
    """

    masks: Array  # (examples, hidden nodes)
    class_weights: Array  # (classes,)
    gains: Array  # four planes, like the parameters
    own_weights: Array  # the first layer's weights before they are multiplied by the gains


class Layer(NamedTuple):
    """The sizes and buffers of one layer.

    Every matrix has rows of `width` numbers, which is `n_out` rounded up to a multiple of the vector length.
    The padding of the weights and deltas starts at zero and stays zero, so no loop has to handle a remainder.
    """

    n_in: int
    n_out: int
    width: int
    row_tile: int  # the most vectors in a tile of `scatter` and `multiply_non_zero`
    block: int  # the most vectors in a tile of `multiply`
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
    """A batch of inputs to a layer.

    Dense: example r starts at values[r * width], and `columns` counts from 0.
    Sparse: example r has columns[begins[r]:ends[r]], and its values start at begins[r] * width. There `width` is 1,
    or 0 for binary inputs, so that all examples read the same array of ones.
    """

    sparse: bool
    values: Pointer
    width: int
    columns: Pointer
    begins: Pointer
    ends: Pointer


class Matrix(NamedTuple):
    """A strided matrix. Cell (r, c) is start[r * down + c * across], so swapping the two strides transposes it."""

    start: Pointer
    n_rows: int
    n_columns: int
    down: int
    across: int
