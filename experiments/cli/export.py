"""The command `mlp-sweep export`: write a saved network as ONNX, with its scaling inside."""

import argparse
from pathlib import Path

import numpy as np

from experiments.cli.argument_parser import new_parser
from experiments.cli.saved_winner import model_file
from experiments.core.formatting import printable
from experiments.storage.atomic_write import write_atomically
from mlpcore.errors import InputError, require_extra
from mlpcore.model import Model

FEATURES_SHOWN = 12
FAR_FROM_ZERO = 1e4  # standard deviations. There, float32 rounds a column to about a thousandth of its spread


def main() -> None:
    arguments = _arguments()
    path = model_file(arguments.model)
    if path.suffix == ".skops":
        raise InputError(f"export writes networks, and {path} is a scikit-learn estimator. Convert it with skl2onnx.")
    require_extra("onnx", "export", "Exporting")
    from mlpcore.exporting import to_onnx  # it needs that extra

    model = Model.load(path)
    features, dtype = _feature_names(model), "float64" if arguments.double else "float32"
    write_atomically(arguments.out, to_onnx(model, features, dtype).SerializeToString())
    print(f"Wrote {arguments.out}", *map(printable, _usage(model, features, dtype)), sep="\n  ")


def _arguments() -> argparse.Namespace:
    parser = new_parser("export")
    parser.add_argument("model", type=Path, metavar="MODEL", help="a best.npz, or the sweep's folder")
    parser.add_argument("--out", type=Path, metavar="FILE.onnx", required=True, help="the file to write")
    parser.add_argument("--double", action="store_true", help="take float64 rows rather than float32")
    arguments = parser.parse_args()
    if arguments.out.suffix.lower() != ".onnx":  # so that it cannot overwrite the model or the data
        raise InputError(f"--out {arguments.out} is not an .onnx file. Give a name such as model.onnx.")
    return arguments


def _feature_names(model: Model) -> list[str]:
    """A name for each input. Empty for images, and for arrays with no names."""
    columns = [] if model.image_shape else model.origin.get("table", {}).get("columns", [])
    return [
        name if category is None else f"{name}={category}"
        for name, categories in columns
        for category in categories or [None]
    ]


def _usage(model: Model, features: list[str], dtype: str) -> list[str]:
    lines = [f"input 'features': {dtype}, (rows, {model.n_features}), unscaled, with NaN for a missing cell"]
    if model.image_shape:
        lines.append(f"a row is a flattened image of {' x '.join(map(str, model.image_shape))}")
    if features:
        more = ", ... (the file's metadata lists them all)" if len(features) > FEATURES_SHOWN else ""
        lines.append(f"in this order: {', '.join(features[:FEATURES_SHOWN])}{more}")
    if any("=" in name for name in features):
        lines.append("COLUMN=CATEGORY is 1 for the rows of that category, and 0 for the rest")
    if dates := model.origin.get("table", {}).get("dates"):
        lines.append(f"a date is given as the days since 1970: {', '.join(dates)}")
    if model.classes:
        lines.append(f"outputs 'prediction': (rows,) class names, and 'probabilities': (rows, {len(model.classes)})")
    else:
        lines.append("output 'prediction': (rows,) values in the target's units")
    if threshold := model.origin.get("threshold"):
        name = model.classes[model.origin["positive"]]
        lines.append(f"'prediction' ignores the threshold: answer {name} from a probability of {threshold:g}")
    if dtype == "float32" and np.abs(model.scaling.offset * model.scaling.factor).max() > FAR_FROM_ZERO:
        lines.append("a column's values are too close together for float32 to tell apart well: add --double")
    return lines
