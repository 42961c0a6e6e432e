"""Per-example SGD on all of MNIST, beside a C program that does only that."""

import shutil
import subprocess
import tempfile
from functools import partial
from pathlib import Path

from experiments.benchmark.timing import Measurement, interleaved
from experiments.data.decompression import open_decompressed
from experiments.data.loading import MNIST, load
from mlpcore.dataset import Dataset, prepare
from mlpcore.errors import InputError
from mlpcore.spec import Spec
from mlpcore.training import train

WIDTHS = (20, 100, 300)
EPOCHS = 5  # each side gives the time of its fastest


def measure(source: Path, repeats: int) -> list[Measurement]:
    """Compile `source` for each of `WIDTHS`, and time it. docs/performance.md says what the program must do."""
    mnist, rows = load("mnist"), []
    data = prepare(mnist.raw[: mnist.n_fit], mnist.labels[: mnist.n_fit], n_classes=10, inputs="unit")
    given = b"".join(map(_unpacked, sorted(MNIST.glob("train-*"))))  # the images, and then the labels
    with tempfile.TemporaryDirectory() as folder:
        for width in WIDTHS:
            program = _compiled(source, width, Path(folder))
            spec = Spec(hidden=(width,), inputs="unit", init="uniform", init_scale=0.1, shuffle=False)
            contenders = {source.name: partial(_theirs, program, given), "mlp-sweep": partial(_ours, spec, data)}
            rows += interleaved(f"SGD on all rows, {width} nodes", dict(contenders), repeats)
    return rows


def _unpacked(path: Path) -> bytes:
    with open_decompressed(path) as file:
        return file.read()


def _compiled(source: Path, width: int, folder: Path) -> Path:
    if not shutil.which("cc"):
        raise InputError("--yardstick needs a C compiler named cc. Install one, or leave the flag out.")
    program = folder / f"yardstick{width}"
    command = ["cc", "-O3", "-march=native", f"-DH={width}", str(source.absolute()), "-o", str(program)]
    if (compiler := subprocess.run(command, capture_output=True, text=True)).returncode:
        raise InputError(f"--yardstick {source} does not compile:\n{compiler.stderr.strip()}")
    return program


def _theirs(program: Path, given: bytes) -> tuple[float, None]:
    printed = subprocess.run([program], input=given, stdout=subprocess.PIPE).stdout
    try:
        return float(printed.split()[0]), None
    except (IndexError, ValueError):
        raise InputError(f"The yardstick must first print its seconds, and it printed {printed[:40]!r}.") from None


def _ours(spec: Spec, data: Dataset) -> tuple[float, None]:
    return min(train(spec, data, seed=0)[1].seconds for _ in range(EPOCHS)), None
