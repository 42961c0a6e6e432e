"""Readers for the table formats other than CSV: Excel's xlsx, Parquet, and Weka's ARFF."""

import io
import re
import zipfile
import zlib

import pandas as pd

from experiments.core.limits import check_memory
from experiments.data.decompression import TOO_LARGE_ADVICE
from mlpcore.errors import InputError, require_extra

# A string in single or double quotes, with backslash escapes.
_QUOTED = r"""'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*\""""
ARFF = re.compile(r"(\s*%.*\n)*\s*@relation\b", re.IGNORECASE)  # the start of a file: any comments, then @relation
ATTRIBUTE = re.compile(rf"\s*@attribute\s+({_QUOTED}|[^\s{{]+)", re.IGNORECASE)  # captures a column's name
# A comment, a quoted cell, an unquoted cell, or the empty cell between two commas.
ARFF_CELL = re.compile(rf"%.*|(?:{_QUOTED})|[^\s,%][^,\t%]*|(?<=,)(?=\s*,)")


def read_workbook(content: bytes, what: str) -> tuple[pd.DataFrame, list[str]]:
    """Return every cell of the largest sheet, titles and header included, and a note if there are other sheets."""
    require_extra("openpyxl", "excel", f"Reading {what}")
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            check_memory(2 * sum(part.file_size for part in archive.infolist()), what, TOO_LARGE_ADVICE)
        pages = pd.read_excel(io.BytesIO(content), None, header=None, dtype=object, na_filter=False, engine="openpyxl")
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError, SyntaxError, OSError):
        raise InputError(f"{what} is damaged, or is not an xlsx workbook. Save it again, or as CSV.") from None
    name = max(pages, key=lambda name: pages[name].size)
    notes = [f"read the largest of {len(pages)} sheets, {name!r}"] if len(pages) > 1 else []
    return pages[name], notes


def read_parquet(content: bytes, what: str) -> pd.DataFrame:
    """Read a Parquet file. Any named levels of its index become the first columns."""
    require_extra("pyarrow", "parquet", f"Reading {what}")
    import pyarrow.parquet  # imported here because it is an optional extra

    try:
        file = pyarrow.parquet.ParquetFile(io.BytesIO(content))
        metadata = file.metadata
        unpacked = sum(metadata.row_group(at).total_byte_size for at in range(metadata.num_row_groups))
        check_memory(max(4 * unpacked, 32 * metadata.num_rows * metadata.num_columns), what, TOO_LARGE_ADVICE)
        frame = file.read().to_pandas()
    except (pyarrow.ArrowException, OSError):
        raise InputError(f"{what} is damaged, or is not a Parquet file. Fetch or save it again.") from None
    return frame.reset_index([name for name in frame.index.names if name and name not in frame])


def arff_as_csv(text: str, what: str) -> str:
    """Convert ARFF to CSV. The header replaces the @data line, so every row keeps its line number."""
    lines = text.split("\n")
    start = next((at for at, line in enumerate(lines) if line.strip().lower().startswith("@data")), None)
    if start is None:
        raise InputError(f"{what} is an ARFF file with no @data line. Fetch or save it again.")
    if any(line.lstrip().startswith("{") for line in lines[start:]):
        raise InputError(f"{what} is a sparse ARFF file. Save it in full (Weka's SparseToNonSparse), or as CSV.")
    names = [found[1] for line in lines[:start] if (found := ATTRIBUTE.match(line))]
    rows = [names, *(ARFF_CELL.findall(line) for line in lines[start + 1 :])]
    return "\n" * start + "\n".join(",".join(_csv_cell(cell) for cell in row if cell[:1] != "%") for row in rows)


def _csv_cell(cell: str) -> str:
    if not cell.startswith(("'", '"')):
        return cell
    unescaped = re.sub(r"\\(.)", r"\1", cell[1:-1])
    return '"' + unescaped.replace('"', '""') + '"'
