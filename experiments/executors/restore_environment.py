"""Undoing what a user's code does to the working folder and the environment variables."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress


@contextmanager
def folder_and_environment_restored() -> Iterator[None]:
    """After the block, the working folder and `os.environ` are as they were before it."""
    folder, variables = None, os.environ.copy()
    with suppress(FileNotFoundError):  # the folder has been deleted
        folder = os.getcwd()  # noqa: PTH109
    try:
        yield
    finally:
        if folder:
            with suppress(FileNotFoundError):
                os.chdir(folder)
        now = os.environ.copy()
        for name in now.keys() - variables.keys():
            del os.environ[name]
        os.environ.update(variables.items() - now.items())
