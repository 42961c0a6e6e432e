import os
import time

from experiments.storage.job_results import JobResults


def test_what_is_damaged_or_long_abandoned_is_dropped(tmp_path):
    results = JobResults(tmp_path)
    old, recent = results.new_folder(), results.new_folder()
    os.utime(old, (0, time.time() - 8 * 24 * 3600))
    (results.path / "cut.npz").write_bytes(b"PK\x03\x04")
    assert results.collect() == []
    newest = results.new_folder()
    assert set(results.path.iterdir()) == {recent, newest}
