"""A file's bytes, unpacked within the memory that is free."""

import io
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import BinaryIO

from xopen import xopen

from experiments.core.limits import check_memory, free_memory
from mlpcore.errors import InputError

MEMORY_PER_BYTE = 8  # of a table, while it is parsed and scaled
PACKED = (".gz", ".gzip", ".bz2", ".xz", ".zst")
TABLES = (".csv", ".tsv", ".tab", ".data", ".arff", ".xlsx", ".xlsm", ".parquet")
SMALLER = "Use fewer rows or columns."


@contextmanager
def opened(path: Path) -> Iterator[BinaryIO]:
    """The file as a stream, unpacked if it is gzip, bz2, xz or zstd."""
    check_memory(path.stat().st_size, str(path), SMALLER)
    content = io.BytesIO(path.read_bytes())  # without its name, which is no guide: browsers unpack files in transit
    try:
        with xopen(content, "rb", threads=0) as stream:
            yield stream
    except (InputError, MemoryError):
        raise
    except Exception as error:  # each of xopen's codecs has errors of its own
        raise _damaged(path) from error


def unpack(path: Path) -> tuple[str, bytes]:
    """The ending of the table's name, such as ".csv", and its bytes."""
    if path.suffix.lower() == ".zip":
        return _table_in_zip(path)
    check_memory(MEMORY_PER_BYTE * path.stat().st_size, str(path), SMALLER)
    most = free_memory() // MEMORY_PER_BYTE
    with opened(path) as stream:
        content = stream.read(most + 1)
    if len(content) > most:
        raise InputError(f"{path} unpacks to over {most / 1e9:.1f} GB, too much for the free memory.\n{SMALLER}")
    inner = PurePath(path.stem) if path.suffix.lower() in PACKED else path
    return inner.suffix.lower(), content


def _table_in_zip(path: Path) -> tuple[str, bytes]:
    try:
        with zipfile.ZipFile(path) as archive:
            names = [name for name in archive.namelist() if name[-1] != "/" and PurePath(name).name[:1] != "."]
            tables = [name for name in names if name.lower().endswith(TABLES)] or names
            if len(tables) != 1:
                held = f"{len(tables)} files ({', '.join(tables[:5])})" if tables else "no file"
                raise InputError(f"{path} is a zip of {held}. Unpack it, and give the one table.")
            check_memory(MEMORY_PER_BYTE * archive.getinfo(tables[0]).file_size, str(path), SMALLER)
            return PurePath(tables[0]).suffix.lower(), archive.read(tables[0])
    except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError):
        raise _damaged(path) from None
    except RuntimeError:
        raise InputError(f"{path} is a zip with a password, or of a rare kind. Unpack it first.") from None


def _damaged(path: Path) -> InputError:
    return InputError(f"{path} is truncated or damaged. Fetch or save it again.")
