"""The IDX files of the MNIST family."""

import math
import re
import struct
from pathlib import Path
from typing import BinaryIO

import numpy as np

from experiments.core.limits import check_memory
from experiments.data.arrays import Pair
from experiments.data.decompression import opened
from mlpcore.arrays import Array
from mlpcore.errors import InputError

TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}
NAME = re.compile(
    r"(?P<set>[^.].*?|)(?P<split>train|t10k|test)[-_. ](?P<part>images|labels)"
    r"([-_. ]idx\d([-_. ]\w+)?)?( ?\(\d\))?(\.gz)?",
    re.IGNORECASE,
)
MOST_COMPRESSION = 1032  # deflate's limit


def read_folder(folder: Path, only: str | None = None) -> list[Pair]:
    """The training pair, then the test pair if there is one. `only` picks one set among several."""
    sets: dict[str, dict[tuple[str, str], Path]] = {}
    # Unzip tools put each file in a folder of its own name, or all in one more.
    for path in [*sorted(folder.glob("*")), *sorted(folder.glob("*/*"))]:
        if path.is_file() and (name := NAME.fullmatch(path.name)):
            split = "train" if name["split"].lower() == "train" else "test"
            home = "" if path.parent == folder or NAME.fullmatch(path.parent.name) else f"{path.parent.name}/"
            sets.setdefault(home + name["set"], {}).setdefault((split, name["part"].lower()), path)
    if only is not None:
        sets = {only: sets[only]}
    if len(sets) > 1:
        examples = [str(next(iter(files.values()))) for files in sets.values()]
        raise InputError(f"{folder} holds several data sets. Give data= a file of one:\n" + "\n".join(examples[:6]))
    prefix, files = next(iter(sets.items()), ("", {}))
    pairs = []
    for split in ("train", "test") if any(split == "test" for split, _ in files) else ("train",):
        for part, axes in (("images", 3), ("labels", 1)):
            if (split, part) not in files:
                usual = f"{'t10k' if split == 'test' else split}-{part}-idx{axes}-ubyte"
                raise InputError(f"{folder} has no file of {split} {part}. Add it, named like {usual}[.gz].")
        images, labels = read_idx(files[split, "images"]), read_idx(files[split, "labels"])
        if is_by_column(prefix) and images.ndim == 3:
            images = images.swapaxes(1, 2)
        pairs.append((images, labels[:, 0] if labels.shape[1:] == (8,) else labels))  # QMNIST adds 7 columns
    return pairs


def is_by_column(name: str) -> bool:
    """Whether a file of that name holds its images column by column, as EMNIST's IDX and CSV files do."""
    return "emnist" in name.lower()


def read_idx(path: Path) -> Array:
    """The array in one file, packed or not."""
    with opened(path) as file:
        return _parse(file, path, path.stat().st_size * MOST_COMPRESSION)


def _parse(file: BinaryIO, path: Path, most_bytes: int) -> Array:
    magic = file.read(4)
    if magic.lstrip(b"\xef\xbb\xbf \r\n\t").startswith((b"<", b"{")):
        raise InputError(f"{path} is a web page, probably an error page saved as data. Fetch it again.")
    if len(magic) == 4 and (magic[:2] != b"\0\0" or magic[2] not in TYPES or not 1 <= magic[3] <= 4):
        raise InputError(f"{path} is not an IDX file: it starts with {magic!r}. Fetch it again.")
    if len(magic) < 4 or len(axes := file.read(4 * magic[3])) < 4 * magic[3]:
        raise InputError(f"{path} is truncated: it ends inside its header. Fetch it again.")
    shape, dtype = struct.unpack(f">{magic[3]}I", axes), np.dtype(TYPES[magic[2]])
    promised, content = math.prod(shape) * dtype.itemsize, b""
    if not promised:
        raise InputError(f"{path} holds no examples: its header gives a size of {shape}. Fetch it again.")
    if promised <= most_bytes:
        check_memory(3 * promised, str(path), "Use fewer examples.")
        content = file.read(promised + 1)
    if len(content) != promised:
        fault = (
            "truncated: its header promises more" if len(content) < promised else "damaged: its header promises less"
        )
        raise InputError(f"{path} is {fault} ({' x '.join(map(str, shape))}) than it holds. Fetch it again.")
    return np.frombuffer(content, dtype).reshape(shape).astype(dtype.newbyteorder("="), copy=False)
