"""Finding out whether the user has set anything that needs trials to run as Hydra's jobs, such as a launcher.

If not, trials go straight to our own workers, which is far faster.
"""

from functools import cache
from typing import Any

import yaml

from experiments.hydra.composition import CONF
from mlpcore.errors import InputError

OUR_SWEEPER = "trials"


def job_settings(hydra: dict[str, Any]) -> list[str]:
    """The names of the job settings that are set. `hydra` is that node of the config, unresolved."""
    choices, ours = hydra["runtime"]["choices"], _our_defaults()
    is_set = {
        "hydra/launcher": choices["hydra/launcher"] != "basic",
        "hydra/job_logging": choices["hydra/job_logging"] != "none",
        "hydra/hydra_logging": choices["hydra/hydra_logging"] != "none",
        "hydra.callbacks": hydra["callbacks"],
        "hydra.job.chdir": hydra["job"]["chdir"],
        "hydra.job.env_set": hydra["job"]["env_set"],
        "hydra.output_subdir": hydra["output_subdir"],
        "hydra.sweep": hydra["sweep"] != ours["sweep"],
        "hydra.verbose": hydra["verbose"],
    }
    return [name for name, value in is_set.items() if value]


def multirun_settings(hydra: dict[str, Any]) -> list[str]:
    """The names of the settings that are set and that Hydra reads only under -m."""
    names = [name for name in job_settings(hydra) if name in ("hydra/launcher", "hydra.sweep")]
    if hydra["runtime"]["choices"]["hydra/sweeper"] != OUR_SWEEPER:
        names.append("hydra/sweeper")
    return names


def refuse_job_settings(hydra: dict[str, Any]) -> None:
    """Raise an InputError if any is set. `run_sweep` calls this, since no Hydra app is there to run jobs."""
    names = job_settings(hydra) + multirun_settings(hydra)
    if hydra["run"] != _our_defaults()["run"]:
        names.append("hydra.run")
    if names:
        raise InputError(f"{names[0]} works only on the command line. Leave it out, or run mlp-sweep -m.")


@cache
def _our_defaults() -> dict[str, Any]:
    return dict(yaml.safe_load((CONF / "config.yaml").read_bytes())["hydra"])
