"""Export of a model to ONNX. The graph repeats `Model.outputs` step by step, in standard operators."""

import json
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from mlpcore import __version__
from mlpcore.errors import InputError
from mlpcore.model import Member, Model
from mlpcore.scaling import FAR, Scaling

OPSET = 17
OPERATORS = {"sigmoid": "Sigmoid", "tanh": "Tanh", "relu": "Relu", "identity": "Identity", "softmax": "Softmax"}


class _Graph:
    """Builds an ONNX graph node by node. Each value in the graph is referred to by its name, a string."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def __call__(self, operator: str, *operands: Any, name: str = "", **attributes: Any) -> str:
        """Add a node, and give the name of its result. Operands that are not names become constants."""
        inputs = [operand if isinstance(operand, str) else self._constant(operand) for operand in operands]
        name = name or f"{operator}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [name], **attributes))
        return name

    def cast(self, value: str, dtype: str) -> str:
        return self("Cast", value, to=helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))

    def _constant(self, value: Any) -> str:
        self.constants.append(numpy_helper.from_array(np.asarray(value), f"constant_{len(self.constants)}"))
        return self.constants[-1].name


def to_onnx(model: Model, features: list[str] | None = None, dtype: str = "float32") -> onnx.ModelProto:
    """Convert a model to ONNX, including its input scaling and the averaging of an ensemble.

    Args:
        model: the trained model.
        features: the names of the input columns, if they are known.
        dtype: the type of the graph's input.

    Returns:
        A graph whose input, `features`, is (rows, features) unscaled numbers. Its output `prediction` is (rows,) class
        names or regression values. A classifier also has the output `probabilities`, (rows, classes). The metadata
        holds the class names, feature names and image shape as JSON, where there are any.
    """
    if custom := model.network.spec.custom_activations:
        raise InputError(
            f"This network uses your own activation {custom[0].partition('@')[0]}, and ONNX cannot hold Python code.\n"
            "Use mlp-sweep predict with --act, or train with a built-in activation."
        )
    graph = _Graph()
    raw = graph.cast("features", "float64")
    member_outputs = [_outputs(graph, member, raw) for member in model.members]
    outputs = graph("Div", graph("Sum", *member_outputs), float(len(member_outputs)))
    if model.classes:
        _classify(graph, model, outputs)
        results = [
            helper.make_tensor_value_info("prediction", TensorProto.STRING, ["rows"]),
            helper.make_tensor_value_info("probabilities", TensorProto.DOUBLE, ["rows", len(model.classes)]),
        ]
    else:
        graph("Squeeze", outputs, [1], name="prediction")
        results = [helper.make_tensor_value_info("prediction", TensorProto.DOUBLE, ["rows"])]
    kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    graph_input = helper.make_tensor_value_info("features", kind, ["rows", model.n_features])
    exported = helper.make_model_gen_version(  # picks the oldest file version that supports these operators
        helper.make_graph(graph.nodes, "mlp", [graph_input], results, graph.constants),
        opset_imports=[helper.make_opsetid("", OPSET)],
        producer_name="mlp-sweep",
        producer_version=__version__,
    )
    metadata = {"classes": model.classes, "features": features, "image_shape": model.image_shape}
    helper.set_model_props(exported, {name: json.dumps(value) for name, value in metadata.items() if value})
    return exported


def _outputs(graph: _Graph, member: Member, raw: str) -> str:
    """Add `Member.outputs`. Scaling is in float64. The layers are in float32, the only type all runtimes support."""
    network, scaling = member
    values = graph.cast(_scaled(graph, scaling, raw), "float32")
    for layer, activation in zip(network.layers, network.spec.activations, strict=True):
        sums = graph("Gemm", values, layer[:-1].astype(np.float32), layer[-1].astype(np.float32))
        values = _activated(graph, activation, sums, network.spec.leak)
    values = graph.cast(values, "float64")
    if network.n_classes:
        return values
    return graph("Add", graph("Mul", values, scaling.target_spread), scaling.target_mean)


def _activated(graph: _Graph, activation: str, sums: str, leak: float) -> str:
    if activation == "leaky_relu":
        return graph("LeakyRelu", sums, alpha=leak)
    if activation == "quarter":
        return graph("Div", sums, np.float32(4))
    if activation == "silu":
        return graph("Mul", sums, graph("Sigmoid", sums))
    return graph(OPERATORS[activation], sums)


def _scaled(graph: _Graph, scaling: Scaling, raw: str) -> str:
    """Add `Scaling.apply`."""
    raw = graph("Where", graph("IsNaN", raw), scaling.fill, raw)
    if scaling.binary:
        return graph("Abs", graph("Sign", raw))
    inputs = graph("Mul", graph("Sub", raw, scaling.offset), scaling.factor)
    if scaling.limit:
        inputs = graph("Clip", inputs, -FAR, FAR)
        squares = graph("Pow", graph("Div", inputs, scaling.limit), 2.0)
        inputs = graph("Div", inputs, graph("Sqrt", graph("Add", squares, 1.0)))
    if not scaling.pieces.size:
        return inputs
    column, low, high, mean = scaling.pieces
    chosen = graph("Gather", inputs, column.astype(np.int64), axis=1)
    ramps = graph("Clip", graph("Div", graph("Sub", chosen, low), high - low), 0.0, 1.0)
    return graph("Concat", inputs, graph("Sub", ramps, mean), axis=1)


def _classify(graph: _Graph, model: Model, outputs: str) -> None:
    """Add `losses.predictions` and `losses.probabilities`."""
    n_classes = len(model.classes)
    if model.network.spec.target == "scalar":
        nearest = graph("Clip", graph("Round", outputs), 0.0, n_classes - 1.0)
        outputs = graph.cast(graph("Equal", graph.cast(nearest, "int64"), np.arange(n_classes)), "float64")
    graph("Gather", np.array(model.classes, object), graph("ArgMax", outputs, axis=1, keepdims=0), name="prediction")
    peak = graph("ReduceMax", outputs, axes=[1])
    highest = graph.cast(graph("GreaterOrEqual", outputs, peak), "float64")
    weights = graph("Where", graph("Greater", peak, 0.0), graph("Max", outputs, 0.0), highest)
    graph("Div", weights, graph("ReduceSum", weights, [1]), name="probabilities")
