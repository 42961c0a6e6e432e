"""The compiled training loop: `reference.NumpyEngine.learn` over many mini-batches, with no Python inside it."""

import math

from mlpcore.arrays import Array
from mlpcore.compiled.batch_products import BLOCKS_FROM, add_gradient_in_blocks, forward_in_blocks, send_back_in_blocks
from mlpcore.compiled.inlining import inner
from mlpcore.compiled.layout import SGD, Extras, Inputs, Layer, Settings
from mlpcore.compiled.machine import Pointer, address, aligned, flush_underflow, restore_underflow, shift
from mlpcore.compiled.pointwise import activate, drop, judge, weigh
from mlpcore.compiled.products import add_gradient, forward, send_back
from mlpcore.compiled.updates import state_after, step, step_with_gains

# The columns of `plan`, which has a row for each layer. `layout.Layer` describes the first six.
# The last two are the layer's offsets into a plane of weights and a plane of nodes.
N_IN, N_OUT, WIDTH, ROW_TILE, BLOCK, ACTIVATION, FIRST_WEIGHT, FIRST_NODE = range(8)


def run(
    settings: Settings,
    plan: Array,
    parameters: Array,  # four planes: weights, gradient, mean, square
    counting: Array,  # 0, 1, 2 and so on: the column indices of a dense example
    extras: Extras | None,
    scratch: Array,  # room to align four planes (sums, outputs, slopes, deltas) and `room_for_products`
    staged: Array,  # (rows, features): where a batch is gathered as dense rows; empty if the examples stay sparse
    values: Array,  # dense rows; or a value for each of `columns`; or ones that all binary examples share
    columns: Array,  # the column index of each non-zero cell, if the examples are sparse
    begins: Array,  # where each example starts; `begins`, `ends` and `labels` are in the order of training
    ends: Array,
    labels: Array,  # floats, so that one kernel serves both classification and regression
    sparse: bool,  # whether `values` and `columns` hold sparse examples
    rates: Array,  # the learning rate of each batch; if it is empty, the examples are only scored
    batch: int,
    updates: int,  # the number of updates made before this call
) -> tuple[float, int, int]:
    """Train or score. Returns the summed loss, the number of correct examples and the number seen."""
    mode = flush_underflow()
    n_layers, n_features = len(plan), staged.shape[1]
    top = shift(address(plan), (n_layers - 1) * (FIRST_NODE + 1))
    nodes, node_plane = aligned(address(scratch)), (top[FIRST_NODE] + top[WIDTH]) * batch
    memory = (address(plan), address(parameters), parameters.shape[1], nodes, node_plane)
    panel, value_step = shift(nodes, 4 * node_plane), 1 if len(values) == len(columns) else 0
    # Plain SGD adds straight into the weights, and so never touches the rows of zero inputs.
    direct = settings.optimizer == SGD and settings.weight_decay == 0 and settings.gain_rate == 0
    loss, correct, seen, batches = 0.0, 0, 0, 0
    while seen < len(labels):
        size = batch if seen + batch <= len(labels) else len(labels) - seen
        rows = (shift(address(begins), seen), shift(address(ends), seen))
        dense = Inputs(False, address(staged), n_features, address(counting), rows[0], rows[1])
        given = Inputs(True, address(values), value_step, address(columns), rows[0], rows[1])
        if not sparse:
            _stage(given.values, dense, size)
        elif extras is not None and len(staged):
            _expand(given, dense, size)
        examples = dense if len(staged) else given

        # Forward pass.
        inputs = examples
        for depth in range(n_layers):
            layer = _layer(memory, depth, batch)
            if extras is not None and size >= BLOCKS_FROM and not inputs.sparse:
                forward_in_blocks(inputs, layer, size, panel)
            else:
                forward(inputs, layer, size)
            activate(layer, size, settings)
            if extras is not None and len(extras.masks) and depth < n_layers - 1:
                masks = extras.masks
                first = seen * masks.shape[1] + plan[depth, FIRST_NODE]
                drop(layer, size, shift(address(masks), first), masks.shape[1])
            inputs = _outputs(layer, dense)

        # The loss, and the output layer's deltas.
        layer = _layer(memory, n_layers - 1, batch)
        for row in range(size):
            label = address(labels)[seen + row]
            example_loss, right = judge(layer, row, label, settings)
            if extras is not None and len(extras.class_weights):
                example_loss *= weigh(layer, row, address(extras.class_weights)[int(label)])
            loss += example_loss
            correct += right
        seen += size
        if not math.isfinite(loss):
            break
        if len(rates) == 0:
            continue

        # Backward pass and update, from the output layer down.
        rate = address(rates)[batches]
        batches += 1
        for depth in range(n_layers - 1, -1, -1):
            below = _layer(memory, depth - (depth > 0), batch)
            if depth > 0 and not settings.output_first:
                if extras is not None and size >= BLOCKS_FROM:
                    send_back_in_blocks(layer, below, size, panel)
                else:
                    send_back(layer, below, size)
            inputs = _outputs(below, dense) if depth > 0 else examples
            into, factor = (layer.weights, -rate / size) if direct else (layer.state.gradient, 1 / size)
            if extras is not None and size >= BLOCKS_FROM and not inputs.sparse:
                add_gradient_in_blocks(inputs, layer, size, into, factor, panel)
            else:
                add_gradient(inputs, layer, size, into, factor)
            if extras is not None and settings.gain_rate and depth == 0:
                step_with_gains(layer, extras, rate, updates + batches, settings)
            elif extras is not None and not direct:
                step(layer.weights, layer.state, layer.n_in, layer.width, rate, updates + batches, settings)
            if depth > 0 and settings.output_first:
                send_back(layer, below, size)
            layer = below
    restore_underflow(mode)
    return loss, correct, seen


@inner
def _layer(memory: tuple[Pointer, Pointer, int, Pointer, int], depth: int, batch: int) -> Layer:
    """Build the pointers and sizes of the layer at `depth` from its row of the plan."""
    plan, parameters, weight_plane, scratch, node_plane = memory
    row = shift(plan, depth * (FIRST_NODE + 1))
    weights, sums = shift(parameters, row[FIRST_WEIGHT]), shift(scratch, row[FIRST_NODE] * batch)
    return Layer(
        row[N_IN], row[N_OUT], row[WIDTH], row[ROW_TILE], row[BLOCK], row[ACTIVATION],
        weights, state_after(weights, weight_plane),
        sums, shift(sums, node_plane), shift(sums, 2 * node_plane), shift(sums, 3 * node_plane),
    )  # fmt: skip


@inner
def _outputs(layer: Layer, dense: Inputs) -> Inputs:
    """Present a layer's outputs as the next layer's inputs."""
    return Inputs(False, layer.outputs, layer.width, dense.columns, dense.begins, dense.ends)


@inner
def _stage(values: Pointer, examples: Inputs, size: int) -> None:
    """Copy a batch of dense examples into consecutive rows."""
    for row in range(size):
        source, target = shift(values, examples.begins[row]), shift(examples.values, row * examples.width)
        for column in range(examples.width):
            target[column] = source[column]


@inner
def _expand(sparse: Inputs, dense: Inputs, size: int) -> None:
    """Write a batch of sparse examples as consecutive dense rows."""
    for row in range(size):
        target = shift(dense.values, row * dense.width)
        for column in range(dense.width):
            target[column] = 0
        for at in range(sparse.begins[row], sparse.ends[row]):
            target[sparse.columns[at]] = sparse.values[at * sparse.width]
