"""Checks before training: that the data can be split and scored as the options ask."""

import numpy as np

from experiments.core.metric import Metric
from experiments.core.run_keys import Options
from experiments.data.raw_data import RawData
from experiments.objectives.supervised.metric_definitions import TITLES
from mlpcore.errors import InputError


def check_metric(metric: Metric, measure: str, options: Options) -> None:
    """Raise InputError if `minimize` or `margin` makes no sense for this metric."""
    title = TITLES[measure]
    if options.minimize not in (None, metric.minimize):
        better = "lower" if metric.minimize else "higher"
        raise InputError(
            f"minimize={str(options.minimize).lower()} would rank the worst first: "
            f"a {better} {title} is better. Leave it out."
        )
    if metric.percent and metric.margin >= 1:
        raise InputError(f"margin={metric.margin:g} is not allowed. The {title} runs from 0 to 1: 0.01 is a point.")


def check_threshold(name: str, source: RawData, threshold: str | float | None, validates: bool) -> None:
    """Raise InputError unless a threshold has two classes to divide, and any rows that it needs to be chosen on."""
    if threshold and len(source.classes) != 2:
        has = f"{len(source.classes)} classes" if source.classes else "amounts to predict"
        raise InputError(f"threshold needs exactly two classes, but {name} has {has}. Leave it out.")
    if isinstance(threshold, str) and not validates:
        raise InputError(f"threshold={threshold} is chosen on validation rows, and val=0 leaves none. Use folds=5.")


def check_splits(name: str, source: RawData, val_shares: list[float], folds: int | None, measure: str) -> None:
    """Raise InputError if a split would be empty, or would have too few different labels for the metric.

    Args:
        name: what messages call the data.
        source: the data.
        val_shares: the swept values of `val`.
        folds: K, for a K-fold split. It takes the place of `val`.
        measure: the metric without its split, such as `auc`.
    """
    if not folds and not all(val_shares) and not source.n_test:
        raise InputError("With val=0 and no test rows, there is nothing to score on. Use folds=5, or val=0.1.")
    units = "rows" if source.groups is None else "groups"
    n_units = source.n_fit if source.groups is None else len(np.unique(source.groups[: source.n_fit]))
    if folds and folds > n_units:
        raise InputError(f"folds={folds} needs as many {units}, and {name} has {n_units} to divide. Use fewer.")
    if source.times is not None:
        _check_forward_splits(name, source, val_shares, folds)

    labels_by_split = {"the test rows": source.test_rows[1]} if source.n_test else {}
    distinct_splits = val_shares[:1] if folds else [val for val in val_shares if val]
    for val in distinct_splits:
        splitter = source.splitter(val, folds)
        for seed in range(folds or 1):
            held = splitter.held(seed)
            if not held.any():
                raise InputError(f"{name} has too few {units} to spare any for validation. Add some, or use val=0.")
            where = f"fold {seed}" if folds else f"the rows of val={val:g}"
            labels_by_split[where] = source.labels[: source.n_fit][held]

    for where, labels in labels_by_split.items():
        if measure in ("auc", "r2") and not np.ptp(labels):
            instead = "log_loss" if source.classes else "rmse"
            how = " with fewer folds" if folds else ""
            raise InputError(
                f"metric={measure} needs two different labels in every split. {name} has one in {where}.\n"
                f"Hold out more rows{how}, or use metric={instead}."
            )


def _check_forward_splits(name: str, source: RawData, val_shares: list[float], folds: int | None) -> None:
    """Raise InputError if a split by time leaves nothing to validate on, or nothing to learn from."""
    keys = "time" if source.groups is None else "time and group"
    for val in val_shares[:1] if folds else val_shares:
        splitter = source.splitter(val, folds)
        for seed in range(folds or 1):
            where = f"fold {seed}" if folds else f"val={val:g}"
            if (folds or val) and not splitter.held(seed).any():
                units = "different times" if source.groups is None else "different times or groups"
                fix = "Use fewer folds" if folds else "Use val=0"
                raise InputError(f"Split by {keys}, {name} has too few {units} for {where}. {fix}, or add rows.")
            if len(np.unique(source.labels[: source.n_fit][splitter.training(seed)])) < 2:
                fix = "Use fewer folds" if folds else "Hold out fewer rows"
                raise InputError(
                    f"Split by {keys}, {name} has fewer than two different labels to train on for {where}.\n"
                    f"{fix}, or remove the earliest rows."
                )
