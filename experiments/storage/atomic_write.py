"""Writing a file atomically: it has either all its new content or all its old."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from mlpcore.errors import InputError


def write_atomically(path: Path, content: bytes) -> None:
    """Make `path` hold `content`, and make its folders. After a full disk or a kill, an older file is as it was."""
    try:
        if path.exists() and not path.is_file():  # a pipe or a device must not be replaced
            path.write_bytes(content)
        else:
            _replace(path.resolve(), content)
    except OSError as error:
        raise write_error(path, error) from None


def write_error(path: Path, error: OSError) -> InputError:
    """What to tell the user when writing to `path` has failed."""
    return InputError(
        f"Cannot write to {path}: {error.strerror or error}.\n"
        "Check the path, its permissions and the free space, and run the command again."
    )


def _replace(path: Path, content: bytes) -> None:
    if not path.parent.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{os.urandom(6).hex()}.part")
    try:
        with draft.open("xb") as file:
            if path.exists():
                path.open("ab").close()  # this fails if the file is read-only, which a rename would ignore
                shutil.copymode(path, draft)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())  # a network disk may only now report that it is full
        draft.replace(path)
    finally:
        with suppress(OSError):
            draft.unlink()
