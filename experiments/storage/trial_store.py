"""The store, trials.db: a SQLite file with every trial's result under its digest. Workers never open it."""

import errno
import json
import os
import sqlite3
import sys
import tempfile
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from experiments.core.trial import Result, Trial
from experiments.storage.migrations import APPLICATION, STORE_FORMAT, is_format1_history, upgrade_store
from mlpcore.errors import InputError

DAMAGED = "is damaged, or is not a store of trials.\nMove it aside to start a new one, or use results=ANOTHER_FOLDER."
LOCK_SECONDS = 60  # to wait for another program's lock
NO_LOCKS = (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP)
UNWRITABLE = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN)


class TrialStore:
    """Opens the store in the folder `root`, and creates or migrates it if needed.

    It uses SQLite's rollback journal, since a write-ahead log is unsafe on the network disks of clusters.
    Its SQL has no upsert, which the old SQLite of long-lived Linux systems lacks.

    Example:
        >>> from contextlib import closing
        >>> from tempfile import TemporaryDirectory
        >>> trial = Trial({}, {"lr": 0.2}, seed=0)
        >>> with TemporaryDirectory() as root, closing(TrialStore(Path(root))) as store:
        ...     store.add([(trial, Result({"acc": 0.9}))])
        ...     print(store.result(trial).scores)
        {'acc': 0.9}
    """

    def __init__(self, root: Path) -> None:
        self.path = root / "trials.db"
        self.n_damaged = 0  # trials that were found damaged, and forgotten
        if root.is_file():
            raise InputError(f"results={root} is a file. Give a folder, which is made if it is not there.")
        root.mkdir(parents=True, exist_ok=True)
        if not all(os.access(path, os.W_OK) for path in (root, self.path) if path.exists()):
            raise InputError(
                f"{self.path} or its folder is read-only. Make it writable, or use results=ANOTHER_FOLDER."
            )
        try:
            self.db = sqlite3.connect(self.path, timeout=0.2, isolation_level=None)
        except sqlite3.DatabaseError as error:
            raise self._as_input_error(error) from None
        self.db.text_factory = lambda text: text.decode(errors="replace")
        try:
            self._check_and_migrate()
        except BaseException:
            self.close()
            raise

    def result(self, trial: Trial) -> Result | None:
        """The stored result. None if the trial is new, if it failed and should be retried, or if its row is damaged.

        A trial with a stop rule may get a whole result. A trial without one never gets a pruned result.
        """
        query = "SELECT history, versions, checksum, log, stored_at FROM trials WHERE key = ? AND status != 'failed'"
        if not (row := self._sql(query, trial.digest)):
            return self.result(trial.whole) if trial.stop_rule else None
        history, versions, checksum, log, stored_at = row
        is_intact = is_format1_history(history) if checksum is None else checksum == _checksum(history, versions)
        if not is_intact:
            self._sql("DELETE FROM trials WHERE key = ?", trial.digest)
            self.n_damaged += 1
            return None
        details = json.loads(history)
        scores, curve, seconds = (details.pop(name) for name in ("scores", "curve", "seconds"))
        libraries = {} if checksum is None else json.loads(versions)
        pruned = trial.stop_rule is not None
        return Result(scores, curve, details, seconds, None, str(log), libraries, pruned, stored_at)

    def finished(self) -> Iterator[tuple[dict[str, Any], dict[str, Any]]]:
        """Each trial that ran to its end: its identity as a dict, and the entry `config` of its details, if any."""
        query = (
            "SELECT settings, CASE WHEN instr(history, 'config') THEN history ELSE '{}' END FROM trials"
            " WHERE status IN ('ok', 'diverged') ORDER BY key"
        )
        for identity, history in self._rows(query):
            with suppress(ValueError, AttributeError):  # a damaged row is left out
                yield json.loads(identity), json.loads(history).get("config", {})

    def rounds(self, search: str) -> list[Any]:
        """What `add_round` has recorded under the name `search`, in order, up to any round that is damaged."""
        rounds = []
        with suppress(ValueError):
            for (content,) in self._rows("SELECT content FROM search_rounds WHERE search = ? ORDER BY number", search):
                rounds.append(json.loads(content))
        return rounds

    def add_round(self, search: str, number: int, content: Any) -> None:
        """Record what a search asked for in one round, as JSON, in place of any round of that number."""
        self._sql("INSERT OR REPLACE INTO search_rounds VALUES (?, ?, ?)", search, number, json.dumps(content))

    def add(self, batch: Iterable[tuple[Trial, Result]]) -> None:
        """Store results in one commit. A stored result never changes, even if another sweep finishes the trial too."""
        with self.locked():
            for asked, result in batch:
                trial = asked if result.pruned else asked.whole
                measured = {"scores": result.scores, "curve": result.curve, "seconds": result.seconds}
                history, versions = json.dumps(measured | result.details), json.dumps(result.versions)
                error, log = result.error and _encodable(result.error), _encodable(result.log)
                row = trial.digest, trial.identity, result.status, error, history, log, versions
                self._sql("DELETE FROM trials WHERE key = ? AND status = 'failed'", trial.digest)
                insert = "INSERT OR IGNORE INTO trials VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)"
                self._sql(insert, *row, _checksum(history, versions), time.time())

    def winner(self, trial: Trial) -> bytes | None:
        """The trial's saved model, if it has one. It may be damaged, which shows when it is parsed."""
        row = self._sql("SELECT CAST(model AS BLOB) FROM winners WHERE key = ?", trial.digest)
        return row[0] if row else None

    def add_winner(self, trial: Trial, model: bytes) -> None:
        """Keep a trial's saved model, in place of any earlier one."""
        self._sql("INSERT OR REPLACE INTO winners VALUES (?, ?)", trial.digest, model)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """A transaction, during which no other sweep can write. The lock is released if the process dies."""
        try:
            self._sql("BEGIN IMMEDIATE")
            yield
            self._sql("COMMIT")
        finally:
            if self.db.in_transaction:
                self._sql("ROLLBACK")

    def close(self) -> None:
        self.db.close()

    def _check_and_migrate(self) -> None:
        with self.locked():
            (found,) = self._sql("PRAGMA user_version")
            if self._sql("SELECT 1 FROM sqlite_master"):
                if self._sql("PRAGMA application_id") != (APPLICATION,):
                    raise InputError(f"{self.path} {DAMAGED}")
                if found > STORE_FORMAT:
                    raise InputError(
                        f"{self.path} was written by a newer release.\n"
                        "Upgrade mlp-sweep, or use results=ANOTHER_FOLDER."
                    )
                if self._sql("PRAGMA quick_check") != ("ok",):
                    raise InputError(f"{self.path} {DAMAGED}")
            upgrade_store(self._sql, found)

    def _sql(self, statement: str, *values: object) -> Any:
        """Return the statement's first row, or None."""
        return next(iter(self._rows(statement, *values)), None)

    def _rows(self, statement: str, *values: object) -> list[Any]:
        """It waits for a lock in a loop, since SQLite's own wait ignores Ctrl-C."""
        deadline = time.monotonic() + LOCK_SECONDS
        while True:
            try:
                return self.db.execute(statement, values).fetchall()
            except (sqlite3.DatabaseError, UnicodeDecodeError) as error:  # the message may quote a damaged schema
                if _code(error) in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_IOERR):
                    _check_locks(self.path.resolve().parent)
                if _code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise self._as_input_error(error) from None

    def _as_input_error(self, error: Exception) -> InputError:
        if _code(error) in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
            return InputError(f"{self.path} is locked by another program. Close it, and run the command again.")
        if _code(error) in UNWRITABLE:
            return InputError(
                f"Cannot write to {self.path} ({error}): the disk is full, or the folder is read-only.\n"
                "Stored trials are safe. Put that right, and run the command again to resume."
            )
        return InputError(f"{self.path} {DAMAGED}\nSQLite {sqlite3.sqlite_version} says: {error}.")


def _check_locks(folder: Path) -> None:
    """Raise if the folder's disk has no locks. SQLite reports that as another program's lock, or as a failed write."""
    if sys.platform == "win32":
        return
    import fcntl  # Windows has no such module

    try:
        with tempfile.TemporaryFile(dir=folder) as file:  # closing the store's own file would drop SQLite's locks
            fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        if error.errno in NO_LOCKS:
            raise InputError(
                f"The disk that holds {folder} has no file locks ({error.strerror}), which the store needs.\n"
                "Use results=FOLDER on another disk, or have locks turned on: flock on Lustre, lockd on NFS."
            ) from None


def _code(error: Exception) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF  # the higher bits only refine it


def _checksum(history: object, versions: object) -> int:
    return zlib.crc32(f"{history!s}{versions!s}".encode())


def _encodable(text: str) -> str:
    """A file name that is not UTF-8 reaches Python as text that SQLite refuses."""
    return text.encode(errors="replace").decode()
