import os
import stat

import pytest

from experiments.storage.atomic_write import write_atomically
from mlpcore.errors import InputError
from tests.helpers import needs_unix, room_for


def test_a_full_disk_leaves_the_old_file_and_is_named(tmp_path):
    write_atomically(path := tmp_path / "new/out.csv", b"old")
    with room_for(100), pytest.raises(InputError, match=r"new/out\.csv: File too large"):
        write_atomically(path, b"x" * 101)
    assert path.read_bytes() == b"old"
    assert list(path.parent.iterdir()) == [path]


@needs_unix
def test_links_permissions_and_pipes_stay_what_they_are(tmp_path):
    (private := tmp_path / "private").touch(0o600)
    (link := tmp_path / "link").symlink_to(private)
    write_atomically(link, b"new")
    assert link.is_symlink()
    assert private.read_bytes() == b"new"
    assert stat.S_IMODE(private.stat().st_mode) == 0o600
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_atomically(pipe, b"through")
        assert reader.read() == b"through"
    with pytest.raises(InputError, match="Is a directory"):
        write_atomically(tmp_path, b"")
