"""Waiting for submitit's jobs. Its Hydra launcher gives up at the first job that dies, while the others run on."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

SUBMITTED = "_submitted.pkl"  # submitit writes JOB_ID_submitted.pkl for each job


@contextmanager
def waiting_for_every_job(folder: str, launcher_class: str) -> Iterator[None]:
    """If the block raises after it has submitted jobs, wait until they have all ended, and drop the error.

    Args:
        folder: the launcher's `submitit_folder`, which may have placeholders such as %j.
        launcher_class: the launcher's `_target_`.
    """
    earlier = _job_ids(folder)
    try:
        yield
    except Exception:
        submitted = _job_ids(folder) - earlier
        if not submitted:
            raise
        for job_id in submitted:
            if "local" in launcher_class.rpartition(".")[2].lower():
                _wait_for_process(int(job_id))
            else:
                _wait_for_slurm(folder, job_id)


def _job_ids(folder: str) -> set[str]:
    fixed_part, has_placeholder, _ = folder.partition("%")
    root = Path(f"{fixed_part}%").parent if has_placeholder else Path(folder)
    return {path.name.removesuffix(SUBMITTED) for path in root.expanduser().rglob(f"*{SUBMITTED}")}


def _wait_for_process(pid: int) -> None:
    """A local job's id is that of its process."""
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(pid)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.1)


def _wait_for_slurm(folder: str, job_id: str) -> None:
    from submitit import SlurmJob  # it is installed only with its launcher

    SlurmJob(folder, job_id).wait()
