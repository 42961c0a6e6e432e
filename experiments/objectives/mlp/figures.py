"""Figures and tables of the winning network: those for any model, its worst mistakes, and its first-layer weights."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from experiments.findings.report import Report
from experiments.objectives.supervised import figures
from experiments.reporting.plots import style
from experiments.reporting.plots.report_figures import Drawing
from experiments.reporting.ranking_table import Table
from mlpcore.arrays import Array
from mlpcore.model import Model

MOST_NODES = 40  # drawn in the figure of the weights
MOST_FEATURES = 30  # likewise
MOST_LISTED_MISTAKES = 10


def winner_figures(report: Report) -> Iterator[Drawing]:
    """The figures of the saved winner. There are none if the sweep saved no winner."""
    if not (found := _winner(report)):
        return
    model, evaluation = found
    section = "The winning network"
    if len(model.members) == 1:
        whose = f"This is the winner's best seed ({model.origin['seed']}), not the mean of its seeds."
    elif evaluation["split"] == "test":
        whose = f"This is the average of the winner's {len(model.members)} networks, one from each fold."
    else:
        whose = "Each row is predicted by the network of the fold that held it out."
    yield from figures.drawings(evaluation, section, whose)
    if model.image_shape and model.classes and evaluation["mistakes"]:
        caption = "Its most confident mistakes: label → prediction."
        yield "mistakes", section, caption, mistakes(model, evaluation["mistakes"])
    yield "weights", section, _weights_caption(model), first_layer(model)


def winner_tables(report: Report) -> Iterator[Table]:
    """The saved winner's precision and recall for each class, and its worst mistakes on the test rows."""
    if not (found := _winner(report)):
        return
    model, evaluation = found
    yield from figures.class_table(evaluation)
    cases = evaluation["mistakes"][:MOST_LISTED_MISTAKES]
    are_drawn_instead = model.image_shape and model.classes
    if not cases or evaluation["split"] != "test" or are_drawn_instead:
        return
    how = "To see one: mlp-sweep predict best.npz --index N"
    if model.classes:
        caption, header = "Its most confident mistakes.", ["label", "prediction", "confidence"]
        cells = [[model.classes[c["label"]], model.classes[c["guess"]], f"{c['confidence']:.0%}"] for c in cases]
    else:
        caption, header = "Its largest errors.", ["label", "prediction"]
        cells = [[f"{case['label']:.6g}", f"{case['guess']:.6g}"] for case in cases]
    rows = [[str(case["index"]), *row] for case, row in zip(cases, cells, strict=True)]
    yield Table(f"{caption} {how}", ["test index", *header], rows)


def _winner(report: Report) -> tuple[Model, dict[str, Any]] | None:
    """The saved model and its evaluation, if the sweep has both."""
    assert report.sweep
    files = report.sweep.files
    if "best.npz" not in files or "inspection.json" not in files:
        return None
    model = Model.from_bytes(files["best.npz"], "best.npz")
    return model, {"split": "test", "classes": model.classes} | json.loads(files["inspection.json"])


def _weights_caption(model: Model) -> str:
    width = model.network.layers[0].shape[1]
    nodes = "each node" if width <= MOST_NODES else f"each of the first {MOST_NODES} of its {width:,} nodes"
    if model.image_shape:
        layout = f"a tile for {nodes}"
    elif model.n_features <= MOST_FEATURES:
        layout = f"a column for {nodes}"
    else:
        layout = f"a column for {nodes}, and the {MOST_FEATURES} strongest of {model.n_features:,} features"
    whose = " of the first fold's network" if model.others else ""
    caveat = "" if model.image_shape else " A large weight does not show that a column matters."
    return f"First-layer weights{whose}: {layout}. Red is positive, blue negative.{caveat}"


def mistakes(model: Model, cases: list[dict[str, Any]]) -> Figure:
    """The misclassified images, each under its label and the prediction."""
    images = np.array([case["pixels"] for case in cases], float).reshape(len(cases), *model.image_shape or ())
    images = (images - images.min()) / max(np.ptp(images), 1e-9)
    across = 6 if max(map(len, model.classes)) <= 3 else 4  # words need wider tiles than digits
    figure, axes, corners = _tiles(images, across, gap=0.5, cmap="gray_r", vmin=0, vmax=1)
    for case, (x, y) in zip(cases, corners, strict=True):
        label, guess = (style.shorten(model.classes[case[name]], 6) for name in ("label", "guess"))
        axes.text(x + images.shape[2] / 2, y - 1, f"{label} → {guess}", ha="center", va="bottom", fontsize=10)
    return figure


def first_layer(model: Model) -> Figure:
    """The first layer's weights: an image for each node, or for a table, a heat map of features by nodes."""
    without_biases = model.network.layers[0][:-1, :MOST_NODES].astype(float)
    weights, piece_weights = np.split(without_biases, [model.n_features])
    # A piecewise encoding gives a column several inputs. Their weights are added to the column's own.
    np.add.at(weights, model.scaling.pieces[0].astype(int), piece_weights)
    if model.image_shape:
        images = weights.T.reshape(weights.shape[1], *model.image_shape[:2], -1).mean(axis=-1)
        images /= np.maximum(np.quantile(np.abs(images), 0.995, axis=(1, 2), keepdims=True), 1e-30)
        return _tiles(images, 5 if len(images) <= 20 else 8, gap=0.08, cmap="RdBu_r", vmin=-1, vmax=1)[0]
    names = _feature_names(model)
    strongest = np.sort(np.argsort(-np.abs(weights).mean(axis=1))[:MOST_FEATURES])  # unranked: size is no importance
    figure, (axes,) = style.figure(style.NARROW, max(2.4, 1 + 0.2 * len(strongest)))
    largest = np.abs(weights).max()
    image = axes.imshow(weights[strongest], cmap="RdBu_r", vmin=-largest, vmax=largest, aspect="auto")
    figure.colorbar(image, label="weight")
    axes.set_yticks(range(len(strongest)), [style.shorten(names[index]) for index in strongest])
    axes.set(xlabel="nodes", xticks=[], title="Size is not importance")
    axes.grid(False)
    return figure


def _feature_names(model: Model) -> list[str]:
    """A name for each feature. A one-hot encoded column has one for each category, such as "colour=red"."""
    names = [
        name if categories is None else f"{name}={category}"
        for name, categories in model.origin.get("table", {}).get("columns", [])
        for category in (categories or [None])
    ]
    return names or [f"feature {index}" for index in range(model.n_features)]


def _tiles(images: Array, across: int, gap: float, **colouring: Any) -> tuple[Figure, Axes, list[tuple[int, int]]]:
    """Draw the images as one mosaic, since a panel for each would take longer than the sweep.

    Args:
        images: (images, height, width), or with a last axis of channels.
        across: the number of images in a row.
        gap: the space between images, as a share of their size.
        colouring: passed to `imshow`.

    Returns:
        The figure, its axes, and the (x, y) of each image's top left corner.
    """
    if images.ndim == 4 and images.shape[3] != 3:
        images = images.mean(axis=3)
    count, height, width = images.shape[:3]
    above, beside = max(1, round(gap * height)), max(1, round(gap * width))
    corners = [
        ((index % across) * (width + beside) + beside // 2, (index // across) * (height + above) + above)
        for index in range(count)
    ]
    shape = (corners[-1][1] + height, across * (width + beside), *images.shape[3:])
    mosaic = np.full(shape, np.nan if images.ndim == 3 else 1.0)
    for image, (x, y) in zip(images, corners, strict=True):
        mosaic[y : y + height, x : x + width] = image
    figure, (axes,) = style.figure(style.NARROW, min(6, max(1, style.NARROW * shape[0] / shape[1])))
    axes.imshow(mosaic, interpolation="nearest", **colouring)
    axes.set_axis_off()
    return figure, axes, corners
