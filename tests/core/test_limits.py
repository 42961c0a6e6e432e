import pytest

from experiments.core import limits


@pytest.mark.parametrize(
    ("membership", "under", "limit", "unlimited", "stat"),
    [
        ("0::/slurm/job/step", "", "memory.max", "max", "anon 300\nfile 600"),
        ("5:cpu:/\n4:memory:/slurm/job/step", "memory", "memory.limit_in_bytes", 2**63, "rss 1\ntotal_rss 300"),
    ],
)
def test_a_jobs_memory_limit_counts(tmp_path, monkeypatch, membership, under, limit, unlimited, stat):
    for group, allowed in (("slurm/job/step", unlimited), ("slurm/job", 1000), ("slurm/other", 400)):
        (folder := tmp_path / under / group).mkdir(parents=True, exist_ok=True)
        (folder / limit).write_text(f"{allowed}\n")
        (folder / "memory.stat").write_text(stat)
    (tmp_path / "cgroup").write_text(membership)
    monkeypatch.setattr(limits, "MEMBERSHIP", tmp_path / "cgroup")
    monkeypatch.setattr(limits, "CGROUPS", tmp_path)
    assert limits.free_memory() == 700
