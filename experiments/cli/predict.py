"""The command `mlp-sweep predict`: predict pictures, table rows or a test example with a saved winner."""

import argparse
import math
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from experiments.cli import ascii_art
from experiments.cli.argument_parser import new_parser
from experiments.cli.saved_winner import Winner, model_file
from experiments.core.formatting import printable
from experiments.core.plan import IN_MEMORY
from experiments.data.images import photo_preprocessing
from experiments.data.loading import load
from experiments.data.new_rows import ids_of, read_rows
from experiments.data.raw_data import RawData
from experiments.objectives.supervised.column_importance import features_at
from experiments.objectives.supervised.evaluation import worst_first
from experiments.storage.atomic_write import write_atomically
from experiments.storage.safe_csv import to_csv
from mlpcore.arrays import Array
from mlpcore.custom_activations import Source
from mlpcore.errors import InputError

ROWS_SHOWN = 20
OWN_COLUMNS = ("file", "line", "prediction")


def main() -> None:
    arguments = _arguments()
    for activation in arguments.act:
        Source.read(activation).load()
    paths = [model_file(path) for path in (arguments.model, arguments.versus) if path]
    models = {str(path): _opened(path, arguments) for path in paths}
    model, *others = models.values()
    for other in others:
        if not (model.network and other.network):
            raise InputError("--versus shows two networks side by side. For an estimator, run each model by itself.")
        if _inputs(other) != _inputs(model):
            raise InputError("The two networks take different inputs or classes. Compare two from the same data.")
    if arguments.out and arguments.out.resolve() in [path.resolve() for path in (*arguments.files, *paths)]:
        raise InputError(f"--out {arguments.out} is one of the inputs, and would be lost. Choose another name.")
    raw, about = _from_files(model, arguments) if arguments.files else _from_test_set(model, arguments)
    table = _answers(model, raw, about)
    if arguments.out:
        write_atomically(arguments.out, to_csv(table))
    if "line" in about or not model.network:
        shown = table.head(ROWS_SHOWN).round({f"p_{name}": 3 for name in model.classes})
        print(*map(printable, shown.to_string(index=False).splitlines()), sep="\n")
        if len(table) > ROWS_SHOWN and not arguments.out:
            print(f"... and {len(table) - ROWS_SHOWN:,} more rows. --out FILE.csv writes them all.")
    else:
        _draw(models, raw[:ROWS_SHOWN] if arguments.out else raw, about)
    if arguments.out:
        print(f"Wrote {len(table):,} rows to {arguments.out}")


def _arguments() -> argparse.Namespace:
    parser = new_parser("predict")
    parser.add_argument("model", type=Path, metavar="MODEL", help="a best.npz or best.skops, or the sweep's folder")
    parser.add_argument("files", type=Path, nargs="*", metavar="FILE", help="pictures, or tables")
    parser.add_argument("--index", type=int, metavar="N", help="a test example, counted from 0")
    parser.add_argument("--mistakes", type=int, nargs="?", const=5, metavar="N", help="the N worst (5)")
    parser.add_argument("--versus", type=Path, metavar="MODEL", help="a second network, shown beside the first")
    parser.add_argument("--out", type=Path, metavar="CSV", help="write the predictions, with any ids")
    parser.add_argument(
        "--threshold", type=float, metavar="P", help="predict the positive class at this probability or above"
    )
    parser.add_argument("--trust", default="", metavar="NAMES", help="classes and functions that a best.skops may run")
    parser.add_argument("--data", help="where the training data is now, if it has moved")
    parser.add_argument("--test-data", help="where a separate test table is now, if it has moved")
    parser.add_argument(
        "--act", action="append", default=[], metavar="FILE.py:NAME", help="your own activation, if it trained with one"
    )
    parser.add_argument("--encoding", help="a table's text encoding")
    parser.add_argument("--decimal", choices=("point", "comma"), help="a table's decimal mark, if it is ambiguous")
    arguments = parser.parse_intermixed_args()
    if bool(arguments.files) + (arguments.index is not None) + (arguments.mistakes is not None) != 1:
        raise InputError("Say what to predict, in one way: files, --index N, or --mistakes.")
    return arguments


def _opened(path: Path, arguments: argparse.Namespace) -> Winner:
    model = Winner.load(path, arguments.trust.split(","))
    if arguments.threshold is not None:
        if len(model.classes) != 2 or not model.has_probabilities:
            raise InputError(f"--threshold needs the probabilities of two classes, which {path} does not give.")
        if not 0 < arguments.threshold < 1:
            raise InputError(f"--threshold {arguments.threshold:g} is not a probability. Give one between 0 and 1.")
        model = replace(model, origin=model.origin | {"threshold": arguments.threshold})
    if threshold := model.origin.get("threshold"):
        name = printable(model.classes[model.positive])
        print(f"{path}: the prediction is {name} where p_{name} is at least {threshold:g}", file=sys.stderr)
    return model


def _inputs(model: Winner) -> tuple[Any, ...]:
    columns = None if model.image_shape else model.origin.get("table", {}).get("columns")
    return model.classes, model.image_shape, model.n_features, columns


def _from_files(model: Winner, arguments: argparse.Namespace) -> tuple[Any, pd.DataFrame]:
    files: list[Path] = arguments.files
    if missing := [path for path in files if not path.is_file()]:
        raise InputError(f"There is no file {missing[0]}. Check its path.")
    are_pictures = [path.suffix.lower() in photo_preprocessing.SUFFIXES for path in files]
    if any(are_pictures):
        if model.image_shape is None or not all(are_pictures):
            learnt = "a table, so give it a table" if model.image_shape is None else "images, so give it only pictures"
            raise InputError(f"This model learnt from {learnt}.")
        brightest = model.origin.get("brightest", 255)
        raw = np.array([photo_preprocessing.read_picture(path, model.image_shape).ravel() for path in files]) * (
            brightest / 255
        )
        return raw, pd.DataFrame({"file": list(map(str, files))})
    if arguments.versus:
        raise InputError("--versus works with --index, --mistakes and pictures. For a table, run each network.")
    parts, rows, decimal = [], [], arguments.decimal or model.origin.get("source", {}).get("decimal")
    table = model.origin.get("table")
    for path in files:
        raw, sheet = read_rows(path, table, model.n_features, arguments.encoding, decimal)
        for note in sheet.notes:
            print(f"{path}: {printable(note)}", file=sys.stderr)
        parts.append(raw)
        ids = ids_of(sheet, table).rename(columns={name: f"{name}_id" for name in OWN_COLUMNS})
        rows.append(pd.DataFrame({"file": str(path), "line": sheet.cells.index}, ids.index).join(ids))
    raw = pd.concat(parts) if isinstance(parts[0], pd.DataFrame) else np.concatenate(parts)
    return raw, pd.concat(rows, ignore_index=True).drop(columns=[] if files[1:] else "file")


def _from_test_set(model: Winner, arguments: argparse.Namespace) -> tuple[Any, pd.DataFrame]:
    source = _training_source(model, arguments)
    rows, labels = np.arange(source.n_fit, len(source.raw)), source.test_rows[1]
    raw, who = features_at(source, rows), "network" if model.network else "estimator"
    if not len(raw):
        raise InputError("This model was trained with test=0, so it has no test rows. Give it a file of rows.")
    if arguments.index is not None:
        if not 0 <= arguments.index < len(raw):
            raise InputError(f"--index {arguments.index} is not in the test set. It takes 0 to {len(raw) - 1}.")
        chosen = np.array([arguments.index])
    else:
        wrong, _ = worst_first(labels, *model.answers(raw))
        if model.classes:
            print(f"The {who} gets {len(wrong):,} of {len(raw):,} test examples wrong. Most confident first:")
        else:
            print(f"The {who}'s largest errors among {len(raw):,} test examples:")
        chosen = wrong[: max(0, arguments.mistakes)]
    named = np.array(model.classes)[labels[chosen]] if model.classes else labels[chosen]
    return features_at(source, rows[chosen]), pd.DataFrame({"index": chosen, "label": named})


def _training_source(model: Winner, arguments: argparse.Namespace) -> RawData:
    moved = {name: value for name in ("data", "test_data") if (value := getattr(arguments, name))}
    where = model.origin.get("source", {"data": IN_MEMORY}) | moved
    if IN_MEMORY in where.values():
        raise InputError("This model's data came from Python, so its test rows are not on disk. Give it files.")
    try:
        source = load(**where, as_frame=bool(model.origin.get("table", {}).get("frame")))
    except InputError as error:
        raise InputError(f"{str(error).splitlines()[0]}\nSay where the training data is now with --data.") from None
    if source.fingerprint != model.origin.get("fingerprint"):
        raise InputError(f"{where['data']} is not what this model was trained on. Give the original with --data.")
    return source


def _answers(model: Winner, raw: Any, about: pd.DataFrame) -> pd.DataFrame:
    if not len(raw):
        return about.assign(prediction=[], **{f"p_{name}": [] for name in model.classes if model.has_probabilities})
    if model.network and (overflowed := ~np.isfinite(model.network.outputs(raw)).all(axis=1)).any():
        where = ", ".join(f"{name} {value}" for name, value in about[overflowed].iloc[0].items())
        raise InputError(f"The network overflows on {where}. Its values are far from any in training: check them.")
    try:
        predictions, scores = model.answers(raw)
    except ValueError as error:  # such as a blank cell, where the training table had none
        raise InputError(f"The model cannot take these rows: {str(error).splitlines()[0]}\nCorrect them.") from None
    if model.network and not model.classes:  # further digits would be the rounding error of float32
        predictions = predictions.round(6 - math.floor(math.log10(model.network.scaling.target_spread)))
    table = about.assign(prediction=np.array(model.classes)[predictions] if model.classes else predictions)
    if not model.has_probabilities:
        return table
    return pd.concat([table, pd.DataFrame(scores.round(7), columns=[f"p_{name}" for name in model.classes])], axis=1)


def _draw(models: dict[str, Winner], raw: Array, about: pd.DataFrame) -> None:
    for row, known in zip(raw, about.to_dict("records"), strict=False):
        blocks: list[list[str]] = []
        for name, model in models.items():
            assert model.network
            blocks = blocks or [ascii_art.picture(model.network, row)]
            outputs, guess = model.network.outputs(row[None])[0], model.answers(row[None])[0][0]
            blocks.append(ascii_art.answer(model.network, name, outputs, guess, known.get("label")))
        title = known.get("file") or f"test example {known['index']}"
        print("", *map(printable, [title, *ascii_art.side_by_side(blocks)]), sep="\n")
