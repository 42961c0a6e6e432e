"""The SQLite file that remembers every trial. Only the parent process opens it."""

import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from experiments.core.trial import Result, Trial
from experiments.storage.migrations import APPLICATION, STORE_FORMAT, upgrade_store
from mlpcore.errors import InputError

DAMAGED = "is damaged, or is not a store of trials.\nMove it aside to start a new one, or use results=ANOTHER_FOLDER."


class Store:
    """It keeps SQLite's rollback journal: a write-ahead log is unsafe on the network disks of clusters."""

    def __init__(self, root: Path) -> None:
        self.path = root / "trials.db"
        if root.is_file():
            raise InputError(f"results={root} is a file. Give a folder, which is made if it is not there.")
        root.mkdir(parents=True, exist_ok=True)
        if not all(os.access(path, os.W_OK) for path in (root, self.path) if path.exists()):
            raise InputError(
                f"{self.path} or its folder is read-only. Make it writable, or use results=ANOTHER_FOLDER."
            )
        with self._explained():
            self.db = sqlite3.connect(self.path, timeout=60, isolation_level=None)
        try:
            self._check()
        except InputError:
            self.close()
            raise

    def _check(self) -> None:
        with self.locked():
            if self.db.execute("SELECT 1 FROM sqlite_master").fetchone():
                if self._pragma("application_id") != APPLICATION:
                    raise InputError(f"{self.path} {DAMAGED}")
                if self._pragma("user_version") > STORE_FORMAT:
                    raise InputError(
                        f"{self.path} was written by a newer release.\n"
                        "Upgrade mlp-sweep, or use results=ANOTHER_FOLDER."
                    )
                if self.db.execute("PRAGMA quick_check").fetchone() != ("ok",):
                    raise InputError(f"{self.path} {DAMAGED}")
            upgrade_store(self.db, self._pragma("user_version"))

    def result(self, trial: Trial) -> Result | None:
        """None for a trial that is new, or that failed and deserves another try."""
        with self._explained():
            query = "SELECT history, log FROM trials WHERE key = ? AND status != 'failed'"
            if not (row := self.db.execute(query, (trial.key,)).fetchone()):
                return None
        try:
            details = json.loads(row[0])
            scores, curve, seconds = (details.pop(name) for name in ("scores", "curve", "seconds"))
        except (ValueError, TypeError, KeyError, AttributeError):
            raise InputError(f"{self.path} {DAMAGED}") from None
        return Result(scores, curve, details, seconds, log=row[1])

    def add(self, trial: Trial, result: Result) -> None:
        """Commit at once. A finished trial never changes, even if another sweep finishes it too."""
        history = {"scores": result.scores, "curve": result.curve, "seconds": result.seconds, **result.details}
        with self._explained():
            self.db.execute(
                "INSERT INTO trials VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (key) DO UPDATE SET status = excluded.status,"
                " error = excluded.error, history = excluded.history, log = excluded.log WHERE status = 'failed'",
                (trial.key, trial.identity, result.status, result.error, json.dumps(history), result.log),
            )

    def winner(self, trial: Trial) -> bytes | None:
        with self._explained():
            row = self.db.execute("SELECT model FROM winners WHERE key = ?", (trial.key,)).fetchone()
        return row[0] if row else None

    def add_winner(self, trial: Trial, model: bytes) -> None:
        with self._explained():
            self.db.execute("INSERT OR IGNORE INTO winners VALUES (?, ?)", (trial.key, model))

    @contextmanager
    def locked(self) -> Iterator[None]:
        """No other sweep on this store writes meanwhile. The lock dies with its process."""
        with self._explained(), self.db:
            self.db.execute("BEGIN IMMEDIATE")
            yield

    def close(self) -> None:
        self.db.close()

    def _pragma(self, name: str) -> int:
        return int(self.db.execute(f"PRAGMA {name}").fetchone()[0])

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            kind = getattr(error, "sqlite_errorname", "")
            if kind.startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
                raise InputError(
                    f"{self.path} is locked by another program. Close it, and run the command again."
                ) from None
            if kind.startswith(("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_READONLY", "SQLITE_CANTOPEN")):
                raise InputError(
                    f"Cannot write to {self.path} ({error}): the disk is full, or the folder is read-only.\n"
                    "Stored trials are safe. Put that right, and run the command again to resume."
                ) from None
            raise InputError(f"{self.path} {DAMAGED}") from None
