"""What hydra/sweeper=mlp_sweep does in a user's own app: it turns the app's command line into a plan, and runs it."""

import sys
from dataclasses import replace
from typing import Any

from omegaconf import OmegaConf

from experiments.core import shell
from experiments.core.closed_pipes import ignore_closed_pipes
from experiments.core.plan import Plan
from experiments.core.run_keys import RUN_KEYS, listed_name
from experiments.core.stderr import exit_on_error
from experiments.hydra.app.job_config import JobConfigComposer
from experiments.hydra.app.objective import AppObjective
from experiments.hydra.app.parameters import RUN_KEY_PREFIX, AppParameters
from experiments.hydra.app.trial_jobs import AppJobs
from experiments.hydra.command_line import hydra_setup_overrides, split_flags
from experiments.hydra.config_groups import sweeper_params_as_overrides
from experiments.hydra.errors import CONFIG_ERRORS, as_input_error
from experiments.hydra.launcher.hydra_launcher import Sweeper
from experiments.hydra.overrides import DELETED, Assignment, parse, to_assignment
from experiments.hydra.planning import build_plan
from experiments.hydra.swept_values import check_size
from experiments.objectives.user_code.parameters import key_of
from experiments.sweeping.from_terminal import run_and_print
from mlpcore.errors import InputError, did_you_mean

INSTEAD = {
    "n_jobs": "The launcher runs the jobs: write hydra/launcher=joblib hydra.launcher.n_jobs=4.",
    "scheduler": "The launcher runs the jobs: write hydra/launcher=submitit_slurm, for one.",
    "timeout": "The launcher runs the jobs: submitit's has hydra.launcher.timeout_min.",
    "gpus": "The launcher runs the jobs: submitit's has hydra.launcher.gpus_per_node.",
}


def sweep_app(sweeper: Sweeper, arguments: list[str]) -> None:
    """Run the whole sweep. `arguments` are the overrides of the app's own keys."""
    ignore_closed_pipes()
    with exit_on_error():
        app, plan = _plan(sweeper, arguments)
        run_and_print(app, plan, AppJobs(sweeper, app, plan.options.root))


def _plan(sweeper: Sweeper, arguments: list[str]) -> tuple[AppObjective, Plan]:
    try:
        sweeper_config: Any = OmegaConf.to_container(sweeper.config.hydra.sweeper, resolve=True)
    except CONFIG_ERRORS as error:
        raise as_input_error(error) from None
    composer = JobConfigComposer(sweeper)
    overrides = [*sweeper_params_as_overrides(sweeper_config.pop("params") or {}), *arguments]
    assignments = [to_assignment(override, composer.group_options) for override in overrides]
    given = {one.spelling.lstrip("+~"): one for one in assignments}
    composer.deletions = [override for override in overrides if parse(override).is_delete()]

    seed_key = sweeper_config.pop("seed_key")
    run_keys = _run_keys(sweeper_config)
    if seeds := given.pop(seed_key, None):  # values of the app's own seed key choose the seeds
        if "seed" in run_keys:
            raise InputError(f"Both {seed_key} and {RUN_KEY_PREFIX}seed are given. Leave out one.")
        run_keys["seed"] = seeds._replace(name="seed")
    app_keys = [one._replace(name=key_of(name)) for name, one in given.items() if one.value is not DELETED]
    composer.spellings = {one.name: one.spelling for one in app_keys}

    hydra_overrides = [line for line in composer.hydra_overrides if not line.startswith("hydra.mode=")]
    typed = {parse(line).key_or_group for line in hydra_overrides}
    in_config = [
        key for key, value in sweeper_config.items() if value is not None and RUN_KEY_PREFIX + key not in typed
    ]
    app = AppObjective(sweeper.task_function, composer, [key for key in map(listed_name, in_config) if key in RUN_KEYS])
    plan = build_plan(app, [*app_keys, *run_keys.values()])
    composer.swept = {key: values for key, values in plan.space.values.items() if isinstance(values, list)}

    program = _program()
    flags = [flag for flag in split_flags(sys.argv[1:])[1] if flag not in ("-m", "--multirun")]
    check_size(plan, as_search=[*program, *flags, "-m", *arguments, *hydra_overrides, f"{RUN_KEY_PREFIX}search=bayes"])
    composer.find_seed_key(seed_key, plan.configurations[0], seeds.spelling if seeds else None)
    seed_key_overrides = [line for line in hydra_overrides if f"{RUN_KEY_PREFIX}seed_key=" in line]
    return app, replace(
        plan,
        command=shell.join([*program, *sys.argv[1:]]),
        program=(*program, *flags),
        hydra_arguments=(*composer.deletions, *hydra_setup_overrides(hydra_overrides), *seed_key_overrides),
    )


def _run_keys(sweeper_config: dict[str, Any]) -> dict[str, Assignment]:
    """The run keys that are set under hydra.sweeper. There, null leaves a key at its default."""
    known = [declared.name for key, declared in RUN_KEYS.items() if key not in AppParameters.refused]
    values = {key: value for key, value in sweeper_config.items() if value is not None and key != "_target_"}
    for key in values.keys() - known:
        fix = INSTEAD.get(key, f"The keys there are {', '.join(known)}, seed_key and params.")
        near = "" if listed_name(key) in RUN_KEYS else did_you_mean(key, known)
        raise InputError(f"{RUN_KEY_PREFIX}{key} does not apply to a sweep of your own app.{near}\n{fix}")
    return {key: Assignment(listed_name(key), value) for key, value in values.items()}


def _program() -> tuple[str, ...]:
    """The words that started the app, such as python train.py or python -m project.train."""
    return "python", *sys.orig_argv[1 : len(sys.orig_argv) - len(sys.argv) + 1]
