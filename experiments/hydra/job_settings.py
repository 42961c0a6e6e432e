"""Which of Hydra's own settings ask for jobs. Without any, trials go straight to our workers, which is far faster."""

from functools import cache
from typing import Any

import yaml

from experiments.hydra.composition import CONF
from mlpcore.errors import InputError

OUR_SWEEPER = "trials"


def job_settings(hydra: dict[str, Any]) -> list[str]:
    """The names of those that are set, given the node `hydra` of a config with its interpolations left open."""
    choices, ours = hydra["runtime"]["choices"], _ours()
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
    """The names of those that are set, and that Hydra reads only under -m."""
    names = [name for name in job_settings(hydra) if name in ("hydra/launcher", "hydra.sweep")]
    return names + ["hydra/sweeper"] * (hydra["runtime"]["choices"]["hydra/sweeper"] != OUR_SWEEPER)


def refuse_job_settings(hydra: dict[str, Any]) -> None:
    """For a sweep that Hydra is not running."""
    names = job_settings(hydra) + multirun_settings(hydra) + ["hydra.run"] * (hydra["run"] != _ours()["run"])
    if names:
        raise InputError(f"{names[0]} works only on the command line. Leave it out, or run mlp-sweep -m.")


@cache
def _ours() -> dict[str, Any]:
    return dict(yaml.safe_load((CONF / "config.yaml").read_bytes())["hydra"])
