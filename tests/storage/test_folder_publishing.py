"""A sweep's folder is replaced whole, and one that is damaged is never reported on."""

import shutil
import signal
import sys
from pathlib import Path

import pandas as pd
import pytest

from experiments import run_sweep
from experiments.storage import folder_publishing
from experiments.storage.folder_reader import read_sweep
from mlpcore.errors import InputError
from tests.helpers import ROOT, room_for, trials_of

OLD = {"config.yaml": b"old", "trials.csv": b"old", "curves.csv": b"old", "best.npz": b"old", "logs/a.log": b"old"}
NEW = {"config.yaml": b"new", "trials.csv": b"new", "curves.csv": b"new", "plots/curves.png": b"new" * 99}


def content(place):
    files = [path for path in place.rglob("*") if path.is_file() and path.name != folder_publishing.MANIFEST]
    return {path.relative_to(place).as_posix(): path.read_bytes() for path in files}


def train(x, seed):
    print("x is", x)
    if x == 9:
        signal.raise_signal(signal.SIGINT)
    return 1 / x + seed


@pytest.fixture
def named(tmp_path):
    return lambda *x: run_sweep({"x": x}, objective=train, results=tmp_path, name="a", n_jobs=1, report=False, seeds=2)


def test_a_finished_sweep_is_replaced_only_by_a_finished_one(named, tmp_path):
    before = content(named(1, 2).folder)
    with pytest.raises(KeyboardInterrupt) as stop:
        named(3, 9)
    (aside,) = tmp_path.glob("20*")
    assert str(aside) in str(stop.value)
    assert trials_of(aside)["x"].tolist() == [3, 3]
    assert named(0).folder != tmp_path / "a"  # every trial fails
    assert content(tmp_path / "a") == before


def test_logs_are_replaced_with_their_sweep_and_outlive_a_new_report(named):
    place = named(1, 2).folder
    (place / "logs/mine.log").write_text("mine")
    named(4, 0)
    folder_publishing.publish(place, {"findings.md": b""}, keep=folder_publishing.RECORD)
    assert sorted(log.read_text()[:6] for log in (place / "logs").iterdir()) == [
        "mine",
        *["x is 0"] * 2,
        *["x is 4"] * 2,
    ]
    logs = [text for name, text in read_sweep(place).files.items() if name.startswith("logs/")]
    assert len(logs) == 2
    assert all(b"ZeroDivisionError" in text for text in logs)


def test_a_full_disk_leaves_the_old_files(tmp_path):
    folder_publishing.publish(tmp_path, OLD)
    with room_for(100), pytest.raises(InputError, match=f"Cannot write to {tmp_path}"):
        folder_publishing.publish(tmp_path, NEW)
    assert content(tmp_path) == OLD


@pytest.mark.parametrize("moves", range(len(NEW) + 1))
def test_a_replacement_that_is_cut_off_is_finished_by_the_next_reader(tmp_path, monkeypatch, moves):
    folder_publishing.publish(tmp_path, OLD)
    allowed, replace = iter(range(moves)), Path.replace
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(Path, "replace", lambda *paths: sys.exit() if next(allowed, None) is None else replace(*paths))
        folder_publishing.publish(tmp_path, NEW)
    assert set(folder_publishing.read_record(tmp_path).values()) == {b"new"}
    assert content(tmp_path) == NEW
    assert {path.name for path in tmp_path.iterdir() if path.is_dir()} == {"plots"}


@pytest.mark.parametrize("format", [1, 2])
def test_a_table_that_is_cut_anywhere_or_lacks_any_column_is_refused(sweep, tmp_path, format):
    released = ROOT / "tests/fixtures/format1/sweep"
    place = shutil.copytree(released, tmp_path / "old") if format == 1 else sweep({"lr": [0.1, 0.2]}).folder
    whole = (path := place / "trials.csv").read_text()
    cells = pd.read_csv(path, dtype=str, keep_default_na=False)
    ends = [at + 1 for at, character in enumerate(whole[:-1]) if character == "\n"]
    spoilt = [whole[:end] for end in (0, 7, ends[0], ends[3], ends[3] + 30, ends[-1], len(whole) - 2)]
    spoilt += [cells.drop(columns=name).to_csv(index=False) for name in ("lr", "act", "seed", "test_loss", "layer")]
    spoilt += [cells.assign(**{name: "x"}).to_csv(index=False) for name in ("status", "train_acc")]
    for text in spoilt:
        path.write_text(text)
        with pytest.raises(InputError, match="damaged"):
            read_sweep(place)
    path.write_text(cells[::-1].assign(note="mine").to_csv(index=False, lineterminator="\r\n"), "utf-8-sig")
    assert len(read_sweep(place).trials) == len(cells)


def test_every_other_file_of_the_record_is_refused_when_cut(tmp_path):
    place = shutil.copytree(ROOT / "tests/fixtures/format2/network", tmp_path / "copy")
    for path in (place / name for name in ("config.yaml", "curves.csv", "baselines.csv", "inspection.json")):
        whole = path.read_bytes()
        for end in (0, len(whole) - 3, whole.rfind(b"\n", 0, -1) + 1):
            path.write_bytes(whole[:end])
            with pytest.raises(InputError, match="damaged"):
                read_sweep(place)
        path.write_bytes(whole)
    read_sweep(place)


@pytest.mark.parametrize("damage", [b"\xff\xfe", b"trials.csv\0\0"])
def test_a_damaged_list_of_own_files_is_named_before_training(named, damage):
    (named(1).folder / folder_publishing.MANIFEST).write_bytes(damage)
    with pytest.raises(InputError, match=r"\.mlp-sweep is damaged"):
        named(9)


def test_a_file_that_windows_holds_open_leaves_the_whole_folder_as_it_was(tmp_path, monkeypatch):
    folder_publishing.publish(tmp_path, OLD)
    held, replace = tmp_path / "trials.csv", Path.replace

    def as_on_windows(source, target):
        if held in (source, target):
            error = PermissionError(13, "The file is being used by another process")
            error.winerror = 32
            raise error
        return replace(source, target)

    if sys.platform != "win32":
        monkeypatch.setattr(Path, "replace", as_on_windows)
        monkeypatch.setattr(Path, "rename", as_on_windows)
    monkeypatch.setattr(folder_publishing, "OPEN_FILE_SECONDS", 0)
    with held.open():
        for attempt in (folder_publishing.check_writable, lambda folder: folder_publishing.publish(folder, NEW)):
            with pytest.raises(InputError, match=r"trials\.csv is open in another program"):
                attempt(tmp_path)
    assert content(tmp_path) == OLD
