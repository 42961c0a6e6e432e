"""Summaries of a data set: the lines that are printed before training, and the facts that config.yaml records."""

from typing import Any

import numpy as np

from experiments.core.formatting import format_number, printable
from experiments.core.limits import MAX_CLASSES
from experiments.core.run_keys import Options
from experiments.data.leakage import find_leaks
from experiments.data.loading import IMAGES
from experiments.data.raw_data import RawData
from experiments.data.splits import Splitter
from experiments.data.tables.number_parsing import is_number
from experiments.objectives.supervised import metric_definitions
from experiments.objectives.supervised.metric_definitions import SHARES, TITLES

MOST_LISTED_CLASSES = 12


def describe_data(name: str, source: RawData, measure: str, options: Options, seeds: list[int]) -> str:
    """The data's size and task, the score of guessing, and notes on whatever the user should check."""
    classes, folds = source.classes, options.folds
    guess, guess_score = _guess(measure, source)
    score = f"{guess_score:.1%}" if measure in SHARES else format_number(guess_score)
    if measure != "acc":
        score += f" {TITLES[measure]}"
    rows = f"{len(source.raw):,} rows ({source.n_test:,} for testing)"
    lines = [
        f"{name}: {rows}, {source.raw.shape[1]:,} features, {_describe_task(source)}",
        f"always guessing {guess}, scores {score}",
        *source.notes,
    ]
    if options.time:
        role = "" if options.time in options.dates else ", which is not used as a feature"
        lines.append(f"split in the order of {options.time}{role}: held-out rows are later than training rows")
    if options.task == "auto" and not source.image_shape and (note := _ambiguous_task_note(source)):
        lines.append(note)
    if classes and not source.counts.all():
        missing = classes[source.counts.argmin()]
        if options.time:
            lines.append(f"no row of class {missing!r} is early enough to train on, so it cannot be learnt")
        else:
            lines.append(f"all the groups of class {missing!r} fell into the test set")
    if measure == "f1" and len(classes) == 2:
        lines.append(f"F1 is that of the class {guess}")
    if folds and len({seed % folds for seed in seeds}) < folds:
        lines.append(f"each seed validates on one fold, so it takes seeds={folds} to use them all")
    return "\n  ".join(map(printable, lines))


def data_facts(name: str, source: RawData, measure: str, splitter: Splitter) -> dict[str, Any]:
    """What `SupervisedAdvisor` needs to know of the data. `splitter` chooses its validation rows."""
    held = splitter.held()
    guess, guess_score = _guess(measure, source)
    facts = {
        "fingerprint": source.fingerprint,
        "task": "classification" if source.classes else "regression",
        "label": source.table.get("label"),
        "n_rows": len(source.raw),
        "n_test": source.n_test,
        "n_val": int(held.sum()),
        "n_features": source.raw.shape[1],
        "n_classes": len(source.classes),
        "guess": guess,
        "guess_score": round(guess_score, 6) if measure in SHARES else guess_score,
        "notes": list(source.notes),
        "leaks": [] if name in IMAGES else [leak._asdict() for leak in find_leaks(source, held, splitter.training())],
    }
    if unused_dates := source.table.get("unused_dates"):
        facts["unused_dates"] = unused_dates
    if source.groups is not None:
        by_split = {"val": source.groups[: source.n_fit][held], "test": source.groups[source.n_fit :]}
        facts["n_groups"] = {split: len(np.unique(groups)) for split, groups in by_split.items()}
    if source.classes:
        facts["baseline_acc"] = round(_guess("acc", source)[1], 6)
        for which, index in (("commonest", source.counts.argmax()), ("rarest", source.counts.argmin())):
            facts[f"{which}_class"] = source.classes[index]
            facts[f"{which}_share"] = round(float(source.counts[index] / source.n_fit), 6)
    return facts


def _guess(measure: str, source: RawData) -> tuple[str, float]:
    """The best constant prediction, with its score on the test rows, or on all rows if there are no test rows."""
    labels = source.test_rows[1] if source.n_test else source.labels
    return metric_definitions.guess(measure, source, labels)


def _describe_task(source: RawData) -> str:
    if not source.classes:
        label = source.table.get("label", "the label")
        low, high = format_number(source.labels.min()), format_number(source.labels.max())
        return f"a regression of {label} ({low} to {high})"
    names = ", ".join(source.classes[:MOST_LISTED_CLASSES])
    if len(source.classes) > MOST_LISTED_CLASSES:
        names += ", ..."
    return f"{len(source.classes)} classes ({names})"


def _ambiguous_task_note(source: RawData) -> str | None:
    """A note, if numeric labels that were read as classes could be amounts, or the other way round."""
    if source.classes:
        if len(source.classes) > 4 and all(map(is_number, source.classes)):
            return "took the label's numbers as classes; if they are quantities, add task=regression"
        return None
    values = np.unique(source.labels)
    are_whole = (values == values.round()).all()
    repeat_often = 3 * len(values) <= len(source.labels)
    if are_whole and repeat_often and len(values) <= MAX_CLASSES:
        return "took the label's numbers as quantities; if they are classes, add task=classification"
    return None
