"""A run of updates: the loop of `reference.NumpyEngine.learn`, with no Python inside it."""

import math

from mlpcore.arrays import Array
from mlpcore.compiled.layout import SGD, Extras, Inputs, Layer, Settings
from mlpcore.compiled.machine import Pointer, address, flush_underflow, inner, restore_underflow, shift
from mlpcore.compiled.pointwise import activate, drop, judge, weigh
from mlpcore.compiled.products import add_gradient, forward, send_back
from mlpcore.compiled.updates import state_after, step, step_with_gains

# The columns of `plan`, which has a row for each layer. The last two are offsets into a plane.
N_IN, N_OUT, WIDTH, ACTIVATION, FIRST_WEIGHT, FIRST_NODE = range(6)


def run(
    settings: Settings,
    plan: Array,
    parameters: Array,  # four planes: weights, gradient, mean, square
    scratch: Array,  # four planes: sums, outputs, slopes, deltas
    staged: Array,  # (batch, features): where dense examples are gathered; empty for sparse ones
    extras: Extras | None,
    values: Array,
    columns: Array,
    begins: Array,  # this and the next two have an entry for each example, in the order of training
    ends: Array,
    labels: Array,  # as floats, which serve classes and regressions alike
    rates: Array,  # one for each batch; empty means score only
    updates: int,  # made before this call
) -> tuple[float, int, int]:
    """Returns the summed loss, the examples classed correctly and the examples seen."""
    mode = flush_underflow()
    memory = (address(plan), address(parameters), parameters.shape[1], address(scratch), scratch.shape[1])
    n_layers, n_features, sparse = len(plan), staged.shape[1], len(staged) == 0
    # Plain SGD adds straight into the weights, and so never touches the rows of zero inputs.
    direct = settings.optimizer == SGD and settings.weight_decay == 0 and settings.gain_rate == 0
    loss, correct, seen, batches = 0.0, 0, 0, 0
    while seen < len(labels):
        size = settings.batch if seen + settings.batch <= len(labels) else len(labels) - seen
        source = address(values) if sparse else address(staged)
        rows = (shift(address(begins), seen), shift(address(ends), seen))
        examples = Inputs(sparse, source, n_features, address(columns), rows[0], rows[1])
        if not sparse:
            _stage(address(values), examples, size)

        inputs = examples
        for depth in range(n_layers):
            layer = _layer(memory, depth, settings.batch)
            forward(inputs, layer, size)
            activate(layer, size, settings)
            if extras is not None and len(extras.masks) and depth < n_layers - 1:
                masks = extras.masks
                first = seen * masks.shape[1] + plan[depth, FIRST_NODE]
                drop(layer, size, shift(address(masks), first), masks.shape[1])
            inputs = _outputs(layer, examples)

        layer = _layer(memory, n_layers - 1, settings.batch)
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

        rate = address(rates)[batches]
        batches += 1
        for depth in range(n_layers - 1, -1, -1):
            below = _layer(memory, depth - (depth > 0), settings.batch)
            if depth > 0 and not settings.output_first:
                send_back(layer, below, size)
            inputs = _outputs(below, examples) if depth > 0 else examples
            into = layer.weights if direct else layer.state.gradient
            add_gradient(inputs, layer, size, into, (-rate if direct else 1.0) / size)
            if extras is not None and settings.gain_rate and depth == 0:
                step_with_gains(layer, extras, rate, updates + batches, settings)
            elif not direct:
                step(layer.weights, layer.state, layer.n_in, layer.width, rate, updates + batches, settings)
            if depth > 0 and settings.output_first:
                send_back(layer, below, size)
            layer = below
    restore_underflow(mode)
    return loss, correct, seen


@inner
def _layer(memory: tuple[Pointer, Pointer, int, Pointer, int], depth: int, batch: int) -> Layer:
    plan, parameters, weight_plane, scratch, node_plane = memory
    row = shift(plan, depth * (FIRST_NODE + 1))
    weights, sums = shift(parameters, row[FIRST_WEIGHT]), shift(scratch, row[FIRST_NODE] * batch)
    return Layer(
        row[N_IN], row[N_OUT], row[WIDTH], row[ACTIVATION],
        weights, state_after(weights, weight_plane),
        sums, shift(sums, node_plane), shift(sums, 2 * node_plane), shift(sums, 3 * node_plane),
    )  # fmt: skip


@inner
def _outputs(layer: Layer, examples: Inputs) -> Inputs:
    return Inputs(False, layer.outputs, layer.width, examples.columns, examples.begins, examples.ends)


@inner
def _stage(values: Pointer, examples: Inputs, size: int) -> None:
    for row in range(size):
        source, target = shift(values, examples.begins[row]), shift(examples.values, row * examples.width)
        for column in range(examples.width):
            target[column] = source[column]
