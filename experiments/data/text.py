"""A table file as text, with a note on any choice that was made in reading it."""

import gzip
import io
import re
import zipfile
import zlib
from pathlib import Path

import charset_normalizer
import pandas as pd

from experiments.core.limits import check_memory, free_memory
from mlpcore.errors import InputError, require_extra

ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "cp1252"]  # more code pages would be mistaken for one another
MEMORY_PER_BYTE = 8  # of text, while it is parsed and scaled


def read_text(path: Path, encoding: str | None) -> tuple[str, list[str]]:
    return _workbook_text(path) if path.suffix.lower() in (".xlsx", ".xlsm") else _plain_text(path, encoding)


def _plain_text(path: Path, encoding: str | None) -> tuple[str, list[str]]:
    fix = "Use fewer rows or columns."
    check_memory(MEMORY_PER_BYTE * path.stat().st_size, str(path), fix)
    content = path.read_bytes()
    try:
        if content.startswith(b"\x1f\x8b"):
            check_memory(MEMORY_PER_BYTE * int.from_bytes(content[-4:], "little"), f"{path}, if it is whole,", fix)
            content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(free_memory() // MEMORY_PER_BYTE * 2)
            check_memory(MEMORY_PER_BYTE * len(content), str(path), fix)
        guess = None if encoding else charset_normalizer.from_bytes(content, threshold=1, cp_isolation=ENCODINGS).best()
        text = content.decode(encoding or (guess.encoding if guess else "utf_8"))
    except (EOFError, gzip.BadGzipFile, zlib.error):
        raise InputError(f"{path} is truncated or damaged. Fetch or save it again.") from None
    except (UnicodeError, LookupError) as error:
        raise InputError(
            f"{path} cannot be read as text ({error}).\n"
            "Save it as CSV or xlsx, or name its encoding, such as encoding=cp1251."
        ) from None
    if "\0" in text:
        raise InputError(f"{path} is not a text table. Save it as CSV or xlsx, or name its encoding.")
    if re.match(r"\ufeff?\s*<(!doctype|html|\?xml|head)", text, re.IGNORECASE):
        raise InputError(f"{path} is a web page, probably an error page saved as data. Fetch it again.")
    notes = ["read as Western Windows text; for any other, add encoding="] if guess and "cp" in guess.encoding else []
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a"), notes


def _workbook_text(path: Path) -> tuple[str, list[str]]:
    require_extra("openpyxl", "excel", f"Reading {path}")
    try:
        with zipfile.ZipFile(path) as archive:
            check_memory(2 * sum(part.file_size for part in archive.infolist()), str(path), "Use fewer rows.")
        pages = pd.read_excel(path, sheet_name=None, header=None, dtype=object, na_filter=False)
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError, SyntaxError):
        raise InputError(f"{path} is damaged, or is not an xlsx workbook. Save it again, or as CSV.") from None
    name = max(pages, key=lambda name: pages[name].size)
    notes = [f"read the largest of {len(pages)} sheets, {name!r}"] if len(pages) > 1 else []
    return pages[name].to_csv(header=False, index=False, sep="\t", lineterminator="\n"), notes
