"""A reader for IDX, the binary array format of MNIST and its relatives.

A file has two zero bytes, a type code, the number of axes, each axis's length as a big-endian uint32, then the data.
"""

import math
import re
import struct
from pathlib import Path
from typing import BinaryIO

import numpy as np

from experiments.core.limits import check_memory
from experiments.data.arrays import MEMORY_PER_ARRAY_BYTE, Pair
from experiments.data.decompression import open_decompressed
from mlpcore.arrays import Array
from mlpcore.errors import InputError

DTYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}
# Matches "train-images-idx3-ubyte.gz", "emnist-digits-test-labels.idx1-ubyte" and a browser's "train-images (1).gz".
FILE_NAME = re.compile(
    r"(?P<set>[^.].*?|)(?P<split>train|t10k|test)[-_. ](?P<part>images|labels)"
    r"([-_. ]idx\d([-_. ]\w+)?)?( ?\(\d\))?(\.gz)?",
    re.IGNORECASE,
)
MAX_COMPRESSION_RATIO = 1032  # the most that gzip can achieve, so a header that promises more is wrong


def read_folder(folder: Path, only: str | None = None) -> list[Pair]:
    """Read the IDX data set in a folder.

    Args:
        folder: holds the files, directly or one level down.
        only: if the folder holds several data sets, the file-name prefix of the one to read.

    Returns:
        The training set's (rows, height, width) images and (rows,) labels, then the test set's if there is one.
    """
    sets = _find_sets(folder)
    if only is not None:
        sets = {only: sets[only]}
    if len(sets) > 1:
        examples = [str(next(iter(files.values()))) for files in sets.values()]
        raise InputError(f"{folder} holds several data sets. Give data= a file of one:\n" + "\n".join(examples[:6]))
    prefix, files = next(iter(sets.items()), ("", {}))
    has_test = any(split == "test" for split, _ in files)
    splits = ("train", "test") if has_test else ("train",)
    pairs = []
    for split in splits:
        for part, axes in (("images", 3), ("labels", 1)):
            if (split, part) not in files:
                usual = f"{'t10k' if split == 'test' else split}-{part}-idx{axes}-ubyte"
                raise InputError(f"{folder} has no file of {split} {part}. Add it, named like {usual}[.gz].")
        images, labels = read_idx(files[split, "images"]), read_idx(files[split, "labels"])
        if is_column_major(prefix) and images.ndim == 3:
            images = images.swapaxes(1, 2)
        pairs.append((images, labels[:, 0] if labels.shape[1:] == (8,) else labels))  # QMNIST adds 7 columns
    return pairs


def _find_sets(folder: Path) -> dict[str, dict[tuple[str, str], Path]]:
    """Map each data set's file-name prefix to its files, which are indexed like ("train", "images")."""
    sets: dict[str, dict[tuple[str, str], Path]] = {}
    # Unzip tools put each file in a folder with the file's own name, or put all the files in one extra folder.
    for path in [*sorted(folder.glob("*")), *sorted(folder.glob("*/*"))]:
        if path.is_file() and (name := FILE_NAME.fullmatch(path.name)):
            split = "train" if name["split"].lower() == "train" else "test"
            subfolder = "" if path.parent == folder or FILE_NAME.fullmatch(path.parent.name) else f"{path.parent.name}/"
            sets.setdefault(subfolder + name["set"], {}).setdefault((split, name["part"].lower()), path)
    return sets


def is_column_major(name: str) -> bool:
    """Whether a file of that name holds its images column by column, as EMNIST's IDX and CSV files do."""
    return "emnist" in name.lower()


def read_idx(path: Path) -> Array:
    """Read the array in one IDX file, which may be compressed."""
    with open_decompressed(path) as file:
        return _parse(file, path, path.stat().st_size * MAX_COMPRESSION_RATIO)


def _parse(file: BinaryIO, path: Path, max_bytes: int) -> Array:
    magic = file.read(4)
    if magic.lstrip(b"\xef\xbb\xbf \r\n\t").startswith((b"<", b"{")):  # skip any byte-order mark and white space
        raise InputError(f"{path} is a web page, probably an error page saved as data. Fetch it again.")
    if len(magic) == 4 and (magic[:2] != b"\0\0" or magic[2] not in DTYPES or not 1 <= magic[3] <= 4):
        raise InputError(f"{path} is not an IDX file: it starts with {magic!r}. Fetch it again.")
    n_axes = magic[3] if len(magic) == 4 else 0
    axes = file.read(4 * n_axes)
    if len(magic) < 4 or len(axes) < 4 * n_axes:
        raise InputError(f"{path} is truncated: it ends inside its header. Fetch it again.")
    shape, dtype = struct.unpack(f">{n_axes}I", axes), np.dtype(DTYPES[magic[2]])
    promised, content = math.prod(shape) * dtype.itemsize, b""
    if not promised:
        raise InputError(f"{path} holds no examples: its header gives a size of {shape}. Fetch it again.")
    if promised <= max_bytes:
        check_memory(MEMORY_PER_ARRAY_BYTE * promised, str(path), "Use fewer examples.")
        content = file.read(promised + 1)
    if len(content) != promised:
        fault = (
            "truncated: its header promises more" if len(content) < promised else "damaged: its header promises less"
        )
        raise InputError(f"{path} is {fault} ({' x '.join(map(str, shape))}) than it holds. Fetch it again.")
    return np.frombuffer(content, dtype).reshape(shape).astype(dtype.newbyteorder("="), copy=False)
