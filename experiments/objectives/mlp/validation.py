"""Checks before training: that each network suits its data, and fits in memory."""

from collections.abc import Iterable

import numpy as np

from experiments.core.limits import check_memory
from experiments.core.plan import Plan
from experiments.executors.local.pool import n_workers
from experiments.objectives.supervised.data import SupervisedData
from mlpcore.custom_activations import is_custom
from mlpcore.dataset import subsample
from mlpcore.errors import InputError
from mlpcore.keys import as_text
from mlpcore.scaling import ROBUST, most_inputs
from mlpcore.spec import Spec

COPIES_OF_WEIGHTS = 12  # gradients, Adam's moments, float64 starting weights, and copies in transit


def checked_data(plan: Plan) -> SupervisedData:
    """Read the plan's data. Raises InputError if a network of the plan cannot be trained on it."""
    options = plan.options
    specs = [Spec(**settings) for settings in plan.configurations]
    # A network that is too large even for the smallest data is refused before any file is read.
    largest = max(specs, key=lambda spec: spec.n_parameters(1, 2))
    _check_network_memory(largest, n_features=1, n_classes=2, n_rows=1, workers=1)
    if options.across and any(spec.monitor for spec in specs):
        raise InputError("monitor draws the networks of one problem, and across has several. Leave out one of the two.")
    data = SupervisedData(plan)
    if data.regression:
        for spec in specs:
            spec.for_regression()  # raises if a key has a value that is only for classification
    _check_train_rows(plan, specs, data)
    local_workers = min(len(specs) * len(plan.seeds), n_workers(options.n_jobs))
    workers = 1 if options.scheduler else local_workers
    for spec in _one_of_each_size(specs):
        source = data.sources[spec.data]
        if spec.augment != "none" and source.image_shape is None:
            raise InputError(f"augment={spec.augment} distorts images, and {spec.data} holds none. Use augment=none.")
        if spec.inputs in ROBUST and source.image_shape:
            raise InputError(
                f"inputs={spec.inputs} scales the columns of a table, and {spec.data} holds images.\n"
                "Give a table as data=, or use inputs=unit; recipe=modern suits images."
            )
        n_inputs = most_inputs(spec.inputs, source.raw.shape[1])
        copies = 1 + (workers if options.folds else 1)  # each worker prepares its own folds
        n_bytes = copies * len(source.raw) * n_inputs * _bytes_per_number(spec)
        check_memory(n_bytes, spec.data, "Use fewer rows.")
        _check_network_memory(spec, n_inputs, len(source.classes), len(source.raw), workers)
    return data


def custom_activations_of(plan: Plan) -> list[str]:
    """Each FILE.py:NAME that the plan uses. Raises InputError if it also asks for the compiled engine there."""
    given = [settings[key] for settings in plan.configurations for key in ("act", "out_act")]
    names = [name for name in dict.fromkeys(given) if is_custom(name)]
    if names and "engine" in {*plan.overridden, *plan.space.values}:
        specs = (Spec(**settings) for settings in plan.configurations)
        if any(spec.engine == "compiled" and spec.custom_activations for spec in specs):
            raise InputError(f"engine=compiled cannot run {names[0]}. Leave engine out, and numpy is used for it.")
    return names


def _check_train_rows(plan: Plan, specs: list[Spec], data: SupervisedData) -> None:
    sizes = {(spec.data, spec.val, spec.train_rows) for spec in specs if spec.train_rows}
    if sizes and plan.options.baselines:
        raise InputError("The baselines would get more rows than train_rows gives the network. Add baselines=false.")
    for name, val, train_rows in sorted(sizes):
        source = data.sources[name]
        strata = source.labels[: source.n_fit] if source.classes else np.zeros(source.n_fit, int)
        splitter = data.splitter(source, val)
        folds = (strata[splitter.training(seed)] for seed in range(plan.options.folds or 1))
        subsample(min(folds, key=len), train_rows)  # it refuses a size that these rows cannot give


def _one_of_each_size(specs: list[Spec]) -> Iterable[Spec]:
    return {
        (spec.data, spec.hidden, spec.batch, spec.augment, spec.inputs, spec.dtype): spec for spec in specs
    }.values()


def _check_network_memory(spec: Spec, n_features: int, n_classes: int, n_rows: int, workers: int) -> None:
    activations = 4 * max(min(spec.batch, n_rows), 400) * sum(spec.sizes(n_features, n_classes))
    numbers = COPIES_OF_WEIGHTS * spec.n_parameters(n_features, n_classes) + activations
    what = f"hidden={as_text(spec.hidden)}" + (f" on {workers} workers" if workers > 1 else "")
    n_bytes = numbers * workers * _bytes_per_number(spec)
    check_memory(n_bytes, what, "Use narrower layers, a smaller batch, or a lower n_jobs.")


def _bytes_per_number(spec: Spec) -> int:
    return 4 if spec.dtype == "float32" else 8
