"""Decoding of a table's bytes to text, with errors that name the format when the file is something else."""

import re

import charset_normalizer

from mlpcore.errors import InputError

ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "cp1252"]  # more code pages would be mistaken for one another
SAVE = "Save the table as CSV, xlsx or Parquet."
UNPACK = "Unpack it, and give the table inside."
# What a file that cannot be decoded probably is, by its suffix.
BINARY_FORMATS = {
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
# What a text that is not a table probably is, by a pattern that matches its start.
OTHER_TEXT_FORMATS = {
    r"(?i)\s*<(!doctype|html|head)": "a web page, probably an error page saved as data. Fetch it again.",
    r"\s*<\?xml": f"XML, or an error page saved as data. {SAVE}",
    r'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:|\s*\[\s*\[': f"JSON. {SAVE}",
    r"%PDF-": f"a PDF document. {SAVE}",
    r"version https://git-lfs": "a Git LFS pointer, not the data. Fetch that with git lfs pull.",
    # Any comments, then two lines like "1 3:0.5 7:1".
    r"(#.*\n|[-+.\d]* *\n)*[-+.,\de]+([ \t]+(qid|\d+):[-+.\deE]+)+[ \t]*(#.*)?\n[-+.,\de]+[ \t]+(qid|\d+):": (
        f"in the LIBSVM (svmlight) format, which sklearn.datasets.load_svmlight_file reads. {SAVE}"
    ),
}


def decode(content: bytes, suffix: str, encoding: str | None, what: str) -> tuple[str, list[str]]:
    """Decode a file that should hold a delimited table.

    Args:
        content: the decompressed bytes.
        suffix: the file's suffix, such as ".csv", from which an error names the likely format.
        encoding: the encoding, or None to detect it.
        what: the name of the file in error messages.

    Returns:
        The text with Unix line endings, and a note if the encoding was a guess.
    """
    text, used = _try_decode(content, encoding)
    if text is None or "\0" in text:
        raise InputError(f"{what} {_explain_failure(content, suffix, encoding)}")
    # Concatenated files can have a byte-order mark anywhere, and DOS files can end in Ctrl-Z.
    text = text.replace("\ufeff", "").replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")
    for start, kind in OTHER_TEXT_FORMATS.items():
        if re.match(start, text[:100_000]):
            raise InputError(f"{what} is {kind}")
    guessed = used == "cp1252" and not encoding
    notes = ["read as Western Windows text; for any other, add encoding="] if guessed else []
    return text, notes


def _try_decode(content: bytes, encoding: str | None) -> tuple[str | None, str | None]:
    """Return the text and the encoding that was used, or two Nones if decoding fails."""
    if encoding:
        try:
            return content.decode(encoding), encoding
        except (UnicodeError, LookupError):
            return None, None
    match = charset_normalizer.from_bytes(content, threshold=1, cp_isolation=ENCODINGS).best()
    return (None, None) if match is None else (str(match), match.encoding)


def _explain_failure(content: bytes, suffix: str, encoding: str | None) -> str:
    for suffixes, kind in BINARY_FORMATS.items():
        if suffix in suffixes.split():
            return f"is {kind}"
    if encoding:
        return f"cannot be read as {encoding} text. Name its true encoding, such as encoding=cp1251, or none."
    is_wide_text = re.search(rb"([\s -~]\0{1,3}){20}", content[:200])  # ASCII characters in UTF-16 or UTF-32
    if b"\0" in content and not is_wide_text:
        return f"holds NUL bytes, unlike text. If it is xlsx, Parquet or a zip, end its name that way.\n{SAVE}"
    return "is not UTF-8, UTF-16 or Western Windows text. Name its encoding, such as encoding=cp1251."
