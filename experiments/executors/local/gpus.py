"""Which GPUs the keys `gpus` and `per_gpu` give to the workers."""

import os
import subprocess

from experiments.core import shell
from experiments.core.formatting import counted
from experiments.core.run_keys import Options
from mlpcore.errors import InputError

VISIBLE_GPUS = "CUDA_VISIBLE_DEVICES"


def visible_gpus(options: Options) -> list[str]:
    """Each GPU that a worker may get, as that variable names it. If the variable is set, `gpus` indexes into it."""
    if options.gpus is None:
        return []
    allowed = _allowed()
    if isinstance(options.gpus, str):
        gpus = _installed() if allowed is None else allowed
    elif allowed is None:
        gpus = list(map(str, options.gpus))
    elif max(options.gpus) < len(allowed):
        gpus = [allowed[index] for index in options.gpus]
    else:
        raise InputError(
            f"gpus names GPU {max(options.gpus)}, and {VISIBLE_GPUS}={os.environ[VISIBLE_GPUS]} allows "
            f"{counted(len(allowed), 'GPU')}.\nThe list counts from 0 among those. gpus=all takes them all."
        )
    if not gpus:
        raise InputError(
            f"gpus=all found no GPU in {VISIBLE_GPUS} or with nvidia-smi. List them, as in {shell.quote('gpus=[0,1]')}."
        )
    if options.n_jobs > len(gpus) * options.per_gpu:
        raise InputError(
            f"n_jobs={options.n_jobs} is too many for {counted(len(gpus), 'GPU')} with per_gpu={options.per_gpu}.\n"
            "Raise per_gpu, or leave n_jobs out."
        )
    return gpus


def _allowed() -> list[str] | None:
    """Those that the sweep itself may see, as SLURM sets them. None if nothing limits them."""
    if VISIBLE_GPUS not in os.environ:
        return None
    names = [name.strip() for name in os.environ[VISIBLE_GPUS].split(",")]
    return [name for name in names if name not in ("", "-1", "NoDevFiles")]  # these are ways of saying none


def _installed() -> list[str]:
    try:
        listing = subprocess.run(["nvidia-smi", "-L"], capture_output=True, text=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        return []
    return [str(index) for index in range(sum(line.startswith("GPU ") for line in listing.splitlines()))]
