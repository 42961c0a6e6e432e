"""Read the data, and refuse before training whatever does not go with it."""

from collections.abc import Iterable
from typing import Any

import joblib

from experiments.core.limits import check_memory
from experiments.core.options import Options
from experiments.data.loading import load
from experiments.data.source import Source
from experiments.views.text import printable
from mlpcore.errors import InputError
from mlpcore.keys import as_text
from mlpcore.scaling import most_inputs
from mlpcore.spec import Spec

COPIES_OF_WEIGHTS = 12  # gradients, Adam's moments, float64 starting weights, and copies in transit


def load_sources(specs: list[Spec], options: Options, given: dict[str, Any], n_trials: int) -> dict[str, Source]:
    largest = max(specs, key=lambda spec: spec.n_parameters(1, 2))
    _check_network(largest, 1, 2, 1, 1)  # the absurd is refused before any file is read
    test_data = given.get("test_data", options.test_data)
    sources = {
        name: load(given.get("data", name), options.label, test_data, options.encoding, options.decimal)
        for name in dict.fromkeys(spec.data for spec in specs)
    }
    workers = min(n_trials, joblib.cpu_count() if options.n_jobs == -1 else options.n_jobs)
    for spec in _one_of_each_size(specs):
        source = sources[spec.data]
        if spec.augment != "none" and source.image_shape is None:
            raise InputError(f"augment={spec.augment} distorts images, and {spec.data} holds none. Use augment=none.")
        n_inputs = most_inputs(spec.inputs, source.raw.shape[1])
        check_memory(len(source.raw) * n_inputs * (8 if spec.dtype == "float32" else 16), spec.data, "Use fewer rows.")
        _check_network(spec, n_inputs, len(source.classes), len(source.raw), 1 if options.scheduler else workers)
    return sources


def describe(name: str, source: Source) -> str:
    facts, classes = source.facts(), source.classes
    shown = ", ".join(classes[:12]) + (", ..." if len(classes) > 12 else "")
    lines = [
        f"{name}: {facts['n_rows']:,} rows ({source.n_test:,} for testing), {facts['n_features']:,} features, "
        f"{len(classes)} classes ({shown})",
        f"always guessing the commonest class, {facts['commonest_class']}, scores {facts['baseline_acc']:.1%}",
        *source.notes,
    ]
    return "\n  ".join(map(printable, lines))


def _one_of_each_size(specs: list[Spec]) -> Iterable[Spec]:
    return {
        (spec.data, spec.hidden, spec.batch, spec.augment, spec.inputs, spec.dtype): spec for spec in specs
    }.values()


def _check_network(spec: Spec, n_features: int, n_classes: int, n_rows: int, workers: int) -> None:
    activations = 4 * max(min(spec.batch, n_rows), 400) * sum(spec.sizes(n_features, n_classes))
    numbers = COPIES_OF_WEIGHTS * spec.n_parameters(n_features, n_classes) + activations
    what = f"hidden={as_text(spec.hidden)}" + (f" on {workers} workers" if workers > 1 else "")
    n_bytes = numbers * workers * (4 if spec.dtype == "float32" else 8)
    check_memory(n_bytes, what, "Use narrower layers, a smaller batch, or a lower n_jobs.")
