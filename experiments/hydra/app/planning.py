"""From the command line of a user's own Hydra app to a plan."""

import shlex
import sys
from dataclasses import replace
from typing import Any

from omegaconf import OmegaConf

from experiments.core.options import RUN_KEYS
from experiments.core.plan import Plan
from experiments.hydra.app.jobs import AppComposer, AppJobs
from experiments.hydra.app.objective import PREFIX, App
from experiments.hydra.command_line import hydras_own, split
from experiments.hydra.composition import CONFIG_ERRORS, explained
from experiments.hydra.config_groups import grid_lines
from experiments.hydra.launcher.trial_jobs import Sweeper
from experiments.hydra.overrides import DELETED, Assignment, assignment, parse
from experiments.hydra.planning import plan_of
from experiments.hydra.validation import check_size
from experiments.objectives.user_code.parameters import key_of
from mlpcore.errors import InputError, did_you_mean

INSTEAD = {
    "n_jobs": "The launcher runs the jobs: write hydra/launcher=joblib hydra.launcher.n_jobs=4.",
    "scheduler": "The launcher runs the jobs: write hydra/launcher=submitit_slurm, for one.",
    "timeout": "The launcher runs the jobs: submitit's has hydra.launcher.timeout_min.",
}


def plan_app(sweeper: Sweeper, arguments: list[str]) -> Plan:
    """`arguments` are the overrides of the app's own keys."""
    try:
        own: Any = OmegaConf.to_container(sweeper.config.hydra.sweeper, resolve=True)
    except CONFIG_ERRORS as error:
        raise explained(error) from None
    composer = AppComposer(sweeper)
    lines = [*grid_lines(own.pop("params") or {}), *arguments]
    given = {one.spelling.lstrip("+~"): one for one in (assignment(line, composer.options) for line in lines)}
    composer.deletions = [line for line in lines if parse(line).is_delete()]
    seed_key = own.pop("seed_key")
    run_keys = _run_keys(own)
    if seeds := given.pop(seed_key, None):
        if "seed" in run_keys:
            raise InputError(f"Both {seed_key} and {PREFIX}seed are given. Leave out one.")
        run_keys["seed"] = seeds._replace(name="seed")
    keys = [one._replace(name=key_of(name)) for name, one in given.items() if one.value is not DELETED]
    composer.spellings = {one.name: one.spelling for one in keys}

    app = App(sweeper.task_function, composer.spellings, composer.compose, seed_key)
    plan = plan_of(app, [*keys, *run_keys.values()], {(): {}})
    program, flags = _program(), [flag for flag in split(sys.argv[1:])[1] if flag not in ("-m", "--multirun")]
    hydras = [line for line in sweeper.config.hydra.overrides.hydra if not line.startswith("hydra.mode=")]
    check_size(plan, [*program, *flags, "-m", *arguments, *hydras, f"{PREFIX}search=tpe"])
    app.seed_key = composer.find_seed(seed_key, plan.configurations[0], seeds.spelling if seeds else None)
    app.launcher = AppJobs(sweeper, plan, app, composer.seed_spelling)
    typed = {parse(line).key_or_group for line in hydras}
    app.in_its_config = [
        name for name in own if own[name] is not None and name in RUN_KEYS and PREFIX + name not in typed
    ]
    carried = [*composer.deletions, *hydras_own(hydras), *(line for line in hydras if f"{PREFIX}seed_key=" in line)]
    command = shlex.join([*program, *sys.argv[1:]])
    return replace(plan, command=command, program=(*program, *flags), carried=tuple(carried))


def _run_keys(node: dict[str, Any]) -> dict[str, Assignment]:
    """`node` is hydra.sweeper, where null leaves a key at its default."""
    known = [name for name in RUN_KEYS if name not in App.refused]
    values = {name: value for name, value in node.items() if value is not None and name != "_target_"}
    for name in values.keys() - known:
        fix = INSTEAD.get(name, f"The keys there are {', '.join(known)}, seed_key and params.")
        near = "" if name in RUN_KEYS else did_you_mean(name, known)
        raise InputError(f"{PREFIX}{name} means nothing to a sweep of your own app.{near}\n{fix}")
    return {name: Assignment(name, value) for name, value in values.items()}


def _program() -> tuple[str, ...]:
    """The words that started the app, such as python train.py or python -m project.train."""
    return "python", *sys.orig_argv[1 : len(sys.orig_argv) - len(sys.argv) + 1]
