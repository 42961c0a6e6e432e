"""Bytes as the text of a table. Anything else is refused by its own name."""

import re

import charset_normalizer

from mlpcore.errors import InputError

ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "cp1252"]  # more code pages would be mistaken for one another
SAVE = "Save the table as CSV, xlsx or Parquet."
UNPACK = "Unpack it, and give the table inside."
BINARY = {
    ".xls .xlsb": f"an Excel workbook of another kind than xlsx. {SAVE}",
    ".ods": f"an OpenDocument spreadsheet. {SAVE}",
    ".numbers": f"an Apple Numbers spreadsheet. {SAVE}",
    ".feather .arrow .ipc": f"a Feather (Arrow) file. {SAVE}",
    ".orc": f"an ORC file. {SAVE}",
    ".avro": f"an Avro file. {SAVE}",
    ".h5 .hdf5 .hdf .nc": f"an HDF5 or NetCDF file. {SAVE}",
    ".mat": f"a MATLAB file. {SAVE}",
    ".sav .zsav": f"an SPSS file. {SAVE}",
    ".dta": f"a Stata file. {SAVE}",
    ".sas7bdat .xpt": f"a SAS file. {SAVE}",
    ".rds .rda .rdata": f"an R data file. {SAVE}",
    ".db .sqlite .sqlite3 .duckdb .mdb .accdb .dbf": f"a database, such as SQLite's. {SAVE}",
    ".pkl .pickle .joblib .pt .pth": f"a Python pickle, which could run code if it were opened. {SAVE}",
    ".npy": "a single NumPy array. Save it with numpy.savez(path, x_train=..., y_train=...).",
    ".doc .docx": f"a Word document. {SAVE}",
    ".pdf": f"a PDF document. {SAVE}",
    ".png .jpg .jpeg": "a picture. To train on pictures, give IDX files or an .npz.",
    ".tar .tgz": f"a tar archive. {UNPACK}",
    ".7z": f"a 7z archive. {UNPACK}",
    ".rar": f"a RAR archive. {UNPACK}",
    ".lz4 .lzma .z .zip .gz .bz2 .xz": f"packed twice, or in a way that is not read. {UNPACK}",
}
OTHER_TEXT = {
    r"(?i)\s*<(!doctype|html|head)": "a web page, probably an error page saved as data. Fetch it again.",
    r"\s*<\?xml": f"XML, or an error page saved as data. {SAVE}",
    r'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:|\s*\[\s*\[': f"JSON. {SAVE}",
    r"%PDF-": f"a PDF document. {SAVE}",
    r"version https://git-lfs": "a Git LFS pointer, not the data. Fetch that with git lfs pull.",
    r"(#.*\n|[-+.\d]* *\n)*[-+.,\de]+([ \t]+(qid|\d+):[-+.\deE]+)+[ \t]*(#.*)?\n[-+.,\de]+[ \t]+(qid|\d+):": (
        f"in the LIBSVM (svmlight) format, which sklearn.datasets.load_svmlight_file reads. {SAVE}"
    ),
}


def decode(content: bytes, suffix: str, encoding: str | None, what: str) -> tuple[str, list[str]]:
    """The text with plain line ends, and a note if its encoding was a guess. `suffix` ends the file's name."""
    text, used = _decoded(content, encoding)
    if text is None or "\0" in text:
        raise InputError(f"{what} {_why_no_text(content, suffix, encoding)}")
    text = text.replace("\ufeff", "").replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")
    for start, kind in OTHER_TEXT.items():
        if re.match(start, text[:100_000]):
            raise InputError(f"{what} is {kind}")
    guessed = used == "cp1252" and not encoding
    return text, ["read as Western Windows text; for any other, add encoding="] if guessed else []


def _decoded(content: bytes, encoding: str | None) -> tuple[str | None, str | None]:
    if encoding:
        try:
            return content.decode(encoding), encoding
        except (UnicodeError, LookupError):
            return None, None
    match = charset_normalizer.from_bytes(content, threshold=1, cp_isolation=ENCODINGS).best()
    return (None, None) if match is None else (str(match), match.encoding)


def _why_no_text(content: bytes, suffix: str, encoding: str | None) -> str:
    for suffixes, kind in BINARY.items():
        if suffix in suffixes.split():
            return f"is {kind}"
    if encoding:
        return f"cannot be read as {encoding} text. Name its true encoding, such as encoding=cp1251, or none."
    if b"\0" in content and not re.search(rb"([\s -~]\0{1,3}){20}", content[:200]):  # which would be wide text
        return f"holds NUL bytes, unlike text. If it is xlsx, Parquet or a zip, end its name that way.\n{SAVE}"
    return "is not UTF-8, UTF-16 or Western Windows text. Name its encoding, such as encoding=cp1251."
