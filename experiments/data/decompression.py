"""Decompression of gzip, bz2, xz, zstd and zip files, with a check that the content fits in memory."""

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

MEMORY_PER_BYTE = 8  # the memory that parsing and scaling a table needs, per byte of the table
COMPRESSED_SUFFIXES = (".gz", ".gzip", ".bz2", ".xz", ".zst")
TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".data", ".arff", ".xlsx", ".xlsm", ".parquet")
TOO_LARGE_ADVICE = "Use fewer rows or columns."


@contextmanager
def open_decompressed(path: Path) -> Iterator[BinaryIO]:
    """Open a file as a binary stream, decompressing it if it is gzip, bz2, xz or zstd."""
    check_memory(path.stat().st_size, str(path), TOO_LARGE_ADVICE)
    # xopen must detect the format from the content. The name can mislead, as browsers decompress files in transit.
    content = io.BytesIO(path.read_bytes())
    try:
        with xopen(content, "rb", threads=0) as stream:
            yield stream
    except (InputError, MemoryError):
        raise
    except Exception as error:  # each of xopen's codecs has errors of its own
        raise _damaged(path) from error


def unpack(path: Path) -> tuple[str, bytes]:
    """Return a table's suffix without that of any compression (".csv" for a.csv.gz), and its decompressed bytes."""
    if path.suffix.lower() == ".zip":
        return _table_in_zip(path)
    check_memory(MEMORY_PER_BYTE * path.stat().st_size, str(path), TOO_LARGE_ADVICE)
    max_bytes = free_memory() // MEMORY_PER_BYTE
    with open_decompressed(path) as stream:
        content = stream.read(max_bytes + 1)
    if len(content) > max_bytes:
        raise InputError(
            f"{path} unpacks to over {max_bytes / 1e9:.1f} GB, too much for the free memory.\n{TOO_LARGE_ADVICE}"
        )
    inner = PurePath(path.stem) if path.suffix.lower() in COMPRESSED_SUFFIXES else path
    return inner.suffix.lower(), content


def _table_in_zip(path: Path) -> tuple[str, bytes]:
    try:
        with zipfile.ZipFile(path) as archive:
            # Skip folders and hidden files.
            names = [name for name in archive.namelist() if name[-1] != "/" and PurePath(name).name[:1] != "."]
            tables = [name for name in names if name.lower().endswith(TABLE_SUFFIXES)] or names
            if len(tables) != 1:
                contents = f"{len(tables)} files ({', '.join(tables[:5])})" if tables else "no file"
                raise InputError(f"{path} is a zip of {contents}. Unpack it, and give the one table.")
            check_memory(MEMORY_PER_BYTE * archive.getinfo(tables[0]).file_size, str(path), TOO_LARGE_ADVICE)
            return PurePath(tables[0]).suffix.lower(), archive.read(tables[0])
    except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError):
        raise _damaged(path) from None
    except RuntimeError:
        raise InputError(f"{path} is a zip with a password, or of a rare kind. Unpack it first.") from None


def _damaged(path: Path) -> InputError:
    return InputError(f"{path} is truncated or damaged. Fetch or save it again.")
