"""The command `mlp-sweep predict`: predict pictures, table rows or a test example with a saved network."""

import argparse
import math
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from experiments.cli import ascii_art
from experiments.cli.argument_parser import new_parser
from experiments.core.formatting import printable
from experiments.core.plan import IN_MEMORY
from experiments.data.images import photo_preprocessing
from experiments.data.loading import load
from experiments.data.new_rows import ids_of, read_rows
from experiments.data.raw_data import RawData
from experiments.storage.atomic_write import write_atomically
from experiments.storage.safe_csv import to_csv
from mlpcore.arrays import Array
from mlpcore.custom_activations import Source
from mlpcore.errors import InputError
from mlpcore.model import Model

ROWS_SHOWN = 20
OWN_COLUMNS = ("file", "line", "prediction")


def main() -> None:
    arguments = _arguments()
    for activation in arguments.act:
        Source.read(activation).load()
    paths = [path / "best.npz" if path.is_dir() else path for path in (arguments.model, arguments.versus) if path]
    models = {str(path): Model.load(path) for path in paths}
    model, *others = models.values()
    for other in others:
        if _inputs(other) != _inputs(model):
            raise InputError("The two networks take different inputs or classes. Compare two from the same data.")
    if arguments.out and arguments.out.resolve() in [path.resolve() for path in (*arguments.files, *paths)]:
        raise InputError(f"--out {arguments.out} is one of the inputs, and would be lost. Choose another name.")
    raw, about = _from_files(model, arguments) if arguments.files else _from_test_set(model, arguments)
    table = _answers(model, raw, about)
    if arguments.out:
        write_atomically(arguments.out, to_csv(table))
    if "line" in about:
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
    parser.add_argument("model", type=Path, metavar="MODEL", help="a best.npz, or the sweep's folder")
    parser.add_argument("files", type=Path, nargs="*", metavar="FILE", help="pictures, or tables")
    parser.add_argument("--index", type=int, metavar="N", help="a test example, counted from 0")
    parser.add_argument("--mistakes", type=int, nargs="?", const=5, metavar="N", help="the N worst (5)")
    parser.add_argument("--versus", type=Path, metavar="MODEL", help="a second network, shown beside the first")
    parser.add_argument("--out", type=Path, metavar="CSV", help="write the predictions, with any ids")
    parser.add_argument("--data", help="where the training data is now, if it has moved")
    parser.add_argument("--test-data", help="the same, for a separate test table")
    parser.add_argument(
        "--act", action="append", default=[], metavar="FILE.py:NAME", help="your own activation, if it trained with one"
    )
    parser.add_argument("--encoding", help="a table's text encoding")
    parser.add_argument("--decimal", choices=("point", "comma"), help="a table's decimal mark, if it leaves that open")
    arguments = parser.parse_intermixed_args()
    if bool(arguments.files) + (arguments.index is not None) + (arguments.mistakes is not None) != 1:
        raise InputError("Say what to predict, in one way: files, --index N, or --mistakes.")
    return arguments


def _inputs(model: Model) -> tuple[Any, ...]:
    columns = None if model.image_shape else model.origin.get("table", {}).get("columns")
    return model.classes, model.image_shape, model.n_features, columns


def _from_files(model: Model, arguments: argparse.Namespace) -> tuple[Array, pd.DataFrame]:
    files: list[Path] = arguments.files
    if missing := [path for path in files if not path.is_file()]:
        raise InputError(f"There is no file {missing[0]}. Check its path.")
    are_pictures = [path.suffix.lower() in photo_preprocessing.SUFFIXES for path in files]
    if any(are_pictures):
        if model.image_shape is None or not all(are_pictures):
            learnt = "a table, so give it a table" if model.image_shape is None else "images, so give it only pictures"
            raise InputError(f"This network learnt from {learnt}.")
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
    return np.concatenate(parts), pd.concat(rows, ignore_index=True).drop(columns=[] if files[1:] else "file")


def _from_test_set(model: Model, arguments: argparse.Namespace) -> tuple[Array, pd.DataFrame]:
    raw, labels = _training_source(model, arguments).test_rows
    if not len(raw):
        raise InputError("This network was trained with test=0, so it has no test rows. Give it a file of rows.")
    if arguments.index is not None:
        if not 0 <= arguments.index < len(raw):
            raise InputError(f"--index {arguments.index} is not in the test set. It takes 0 to {len(raw) - 1}.")
        chosen = np.array([arguments.index])
    else:
        wrong = model.mistakes(model.outputs(raw), labels)
        if model.classes:
            print(f"The network gets {len(wrong):,} of {len(raw):,} test examples wrong. Most confident first:")
        else:
            print(f"The network's largest errors among {len(raw):,} test examples:")
        chosen = wrong[: max(0, arguments.mistakes)]
    named = np.array(model.classes)[labels[chosen]] if model.classes else labels[chosen]
    return raw[chosen], pd.DataFrame({"index": chosen, "label": named})


def _training_source(model: Model, arguments: argparse.Namespace) -> RawData:
    moved = {name: value for name in ("data", "test_data") if (value := getattr(arguments, name))}
    where = model.origin.get("source", {"data": IN_MEMORY}) | moved
    if IN_MEMORY in where.values():
        raise InputError("This network's data came from Python, so its test rows are not on disk. Give it files.")
    try:
        source = load(**where)
    except InputError as error:
        raise InputError(f"{str(error).splitlines()[0]}\nSay where the training data is now with --data.") from None
    if source.fingerprint != model.origin.get("fingerprint"):
        raise InputError(f"{where['data']} is not what this network was trained on. Give the original with --data.")
    return source


def _answers(model: Model, raw: Array, about: pd.DataFrame) -> pd.DataFrame:
    outputs = model.outputs(raw)
    if (overflowed := ~np.isfinite(outputs).all(axis=1)).any():
        where = ", ".join(f"{name} {value}" for name, value in about[overflowed].iloc[0].items())
        raise InputError(f"The network overflows on {where}. Its values are far from any in training: check them.")
    if not model.classes:  # further digits would be the rounding error of float32
        decimals = 6 - math.floor(math.log10(model.scaling.target_spread))
        return about.assign(prediction=model.predictions(outputs).round(decimals))
    shares = pd.DataFrame(model.probabilities(outputs).round(7), columns=[f"p_{name}" for name in model.classes])
    return pd.concat([about.assign(prediction=np.array(model.classes)[model.predictions(outputs)]), shares], axis=1)


def _draw(models: dict[str, Model], raw: Array, about: pd.DataFrame) -> None:
    first = next(iter(models.values()))
    for row, known in zip(raw, about.to_dict("records"), strict=False):
        answers = [ascii_art.answer(m, name, m.outputs(row[None])[0], known.get("label")) for name, m in models.items()]
        lines = ascii_art.side_by_side([ascii_art.picture(first, row), *answers])
        print("", *map(printable, [known.get("file") or f"test example {known['index']}", *lines]), sep="\n")
