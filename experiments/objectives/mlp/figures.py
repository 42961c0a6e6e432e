"""Figures of one network: what it confuses, its worst mistakes, and its first layer."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure

from experiments.analysis.report import Report
from experiments.objectives.mlp.winner import saved_model
from experiments.views import style
from experiments.views.gallery import Drawing
from experiments.views.ranking import Table
from mlpcore.arrays import Array
from mlpcore.model import Model

MOST_CLASSES = 30
MOST_NODES = 40
MOST_FEATURES = 30


def of_winner(report: Report) -> Iterator[Drawing]:
    assert report.sweep
    if not (model := saved_model(report.sweep.files)) or "inspection.json" not in report.sweep.files:
        return
    seen = json.loads(report.sweep.files["inspection.json"])
    section = "The winning network"
    whose = f"This is the winner's best seed ({model.origin['seed']}), not the mean of its seeds."
    yield "confusion", section, f"Test rows by true and predicted class. {whose}", confusion(model, seen["confusion"])
    if model.image_shape and seen["mistakes"]:
        yield (
            "mistakes",
            section,
            "Its most confident mistakes: label → prediction.",
            mistakes(model, seen["mistakes"]),
        )
    yield "weights", section, _weights_caption(model), first_layer(model)


def _weights_caption(model: Model) -> str:
    width = model.network.layers[0].shape[1]
    nodes = "each node" if width <= MOST_NODES else f"each of the first {MOST_NODES} of its {width:,} nodes"
    if model.image_shape:
        layout = f"a tile for {nodes}"
    elif model.n_features <= MOST_FEATURES:
        layout = f"a column for {nodes}, strongest features first"
    else:
        layout = f"a column for {nodes}, and the {MOST_FEATURES} strongest of {model.n_features:,} features"
    return f"First-layer weights: {layout}. Red is positive, blue negative."


def mistakes_table(report: Report) -> Iterator[Table]:
    """Rows of a table cannot be drawn, so they are listed."""
    assert report.sweep
    model = saved_model(report.sweep.files)
    if model and not model.image_shape and "inspection.json" in report.sweep.files:
        rows = [
            [
                str(case["index"]),
                model.classes[case["label"]],
                model.classes[case["guess"]],
                f"{case['confidence']:.0%}",
            ]
            for case in json.loads(report.sweep.files["inspection.json"])["mistakes"][:10]
        ]
        if rows:
            caption = "Its most confident mistakes. `mlp-sweep predict best.npz --index N` shows one."
            yield Table(caption, ["test index", "label", "prediction", "confidence"], rows)


def confusion(model: Model, triples: list[list[int]]) -> Figure:
    n = len(model.classes)
    counts = np.zeros((n, n), int)
    for label, guess, count in triples:
        counts[label, guess] = count
    wrong = counts.sum(axis=0) + counts.sum(axis=1) - 2 * counts.diagonal()
    shown = np.sort(np.argsort(-wrong, kind="stable")[:MOST_CLASSES])
    counts, names = counts[np.ix_(shown, shown)], [style.short(model.classes[at], 16) for at in shown]
    sheet, (axes,) = style.figure(6.4, 5.4) if n > 14 else style.figure(style.NARROW, 4.2 if n > 4 else 3.4)
    shade = PowerNorm(0.4, 0, counts.max())  # so that rare confusions show beside the diagonal
    axes.imshow(counts, cmap="Blues", norm=shade)
    for (row, column), count in np.ndenumerate(counts) if len(shown) <= 14 else ():
        if count:
            colour = "white" if shade(count) > 0.6 else style.INK
            axes.text(column, row, str(count), ha="center", va="center", color=colour, fontsize=min(12, 90 / n))
    axes.set_xticks(range(len(names)), names, rotation=90 * (len(names) * (max(map(len, names)) + 1) > 40))
    axes.set_yticks(range(len(names)), names)
    axes.set(xlabel="predicted", ylabel="true class" + (f" (the {len(shown)} most confused)" if n > len(shown) else ""))
    axes.grid(False)
    return sheet


def mistakes(model: Model, cases: list[dict[str, Any]]) -> Figure:
    images = np.array([case["pixels"] for case in cases], float).reshape(len(cases), *model.image_shape or ())
    images = (images - images.min()) / max(np.ptp(images), 1e-9)
    across = 6 if max(map(len, model.classes)) <= 3 else 4  # words need wider tiles than digits
    sheet, axes, corners = _tiles(images, across, gap=0.5, cmap="gray_r", vmin=0, vmax=1)
    for case, (x, y) in zip(cases, corners, strict=True):
        label, guess = (style.short(model.classes[case[name]], 6) for name in ("label", "guess"))
        axes.text(x + images.shape[2] / 2, y - 1, f"{label} → {guess}", ha="center", va="bottom", fontsize=10)
    return sheet


def first_layer(model: Model) -> Figure:
    weights = model.network.layers[0][: model.n_features, :MOST_NODES].astype(float)
    if model.image_shape:
        images = weights.T.reshape(weights.shape[1], *model.image_shape[:2], -1).mean(axis=-1)
        images /= np.maximum(np.quantile(np.abs(images), 0.995, axis=(1, 2), keepdims=True), 1e-30)
        return _tiles(images, 5 if len(images) <= 20 else 8, gap=0.08, cmap="RdBu_r", vmin=-1, vmax=1)[0]
    names = [
        name if categories is None else f"{name}={category}"
        for name, categories in model.origin.get("table", {}).get("columns", [])
        for category in (categories or [None])
    ] or [f"feature {at}" for at in range(len(weights))]
    strongest = np.argsort(-np.abs(weights).mean(axis=1))[:MOST_FEATURES]
    sheet, (axes,) = style.figure(style.NARROW, max(2.4, 1 + 0.2 * len(strongest)))
    reach = np.abs(weights).max()
    image = axes.imshow(weights[strongest], cmap="RdBu_r", vmin=-reach, vmax=reach, aspect="auto")
    sheet.colorbar(image, label="weight")
    axes.set_yticks(range(len(strongest)), [style.short(names[at]) for at in strongest])
    axes.set(xlabel="nodes", xticks=[])
    axes.grid(False)
    return sheet


def _tiles(images: Array, across: int, gap: float, **colouring: Any) -> tuple[Figure, Axes, list[tuple[int, int]]]:
    """One mosaic, since a panel for each image would take longer than the sweep."""
    if images.ndim == 4 and images.shape[3] != 3:
        images = images.mean(axis=3)
    count, height, width = images.shape[:3]
    above, beside = max(1, round(gap * height)), max(1, round(gap * width))
    corners = [
        ((at % across) * (width + beside) + beside // 2, (at // across) * (height + above) + above)
        for at in range(count)
    ]
    shape = (corners[-1][1] + height, across * (width + beside), *images.shape[3:])
    mosaic = np.full(shape, np.nan if images.ndim == 3 else 1.0)
    for image, (x, y) in zip(images, corners, strict=True):
        mosaic[y : y + height, x : x + width] = image
    sheet, (axes,) = style.figure(style.NARROW, min(6, max(1, style.NARROW * shape[0] / shape[1])))
    axes.imshow(mosaic, interpolation="nearest", **colouring)
    axes.set_axis_off()
    return sheet, axes, corners
