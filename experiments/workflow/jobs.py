"""What Hydra calls: a whole sweep, or one job of a stock sweeper."""

import shlex
import sys
from dataclasses import replace
from typing import Any

from hydra.core.config_loader import ConfigLoader

from experiments.config.planning import make_plan, options_of, spec_of
from experiments.objectives.mlp.checks import load_sources
from experiments.running.runner import Runner
from experiments.workflow.pipeline import run_plan
from mlpcore.errors import InputError
from mlpcore.keys import as_text

typed_arguments: list[str] = []  # the command line before it was made safe for Hydra


def whole_sweep(loader: ConfigLoader, arguments: list[str]) -> None:
    command = shlex.join(["python", "-m", "experiments.sweep", *typed_arguments])
    outcome = run_plan(make_plan(loader, arguments, command))
    from experiments.analysis.wording import counted
    from experiments.views.terminal import show_report

    if outcome.report:
        show_report(outcome.report)
    stored = outcome.n_trials - outcome.n_trained
    page = outcome.folder / "report.html" if "report.html" in outcome.files else outcome.folder
    print(f"Trained {counted(outcome.n_trained, 'trial')}, and found {stored:,} in the store. Results: {page}")
    if errors := outcome.errors:
        sys.exit(f"Error: {counted(len(errors), 'trial')} failed: {errors[0]}\nThe same command tries again.")


def one_job(values: Any, parallel: bool) -> float:
    """Train and store one configuration, and give its mean validation accuracy."""
    options, spec = options_of(values), spec_of(values)
    if options.search != "grid":
        raise InputError(f"search={options.search} needs the project's own sweeper. Leave out hydra/sweeper=.")
    seeds = list(range(options.seeds)) if options.seed is None else [options.seed]
    options = options if parallel else replace(options, n_jobs=1)
    with Runner(options, load_sources([spec], options, {}, len(seeds))) as runner:
        entries = runner.enter(spec, seeds, {})
        if errors := [result.error for result in runner.run(entries) if result.error]:
            sys.exit(f"Error: {len(errors)} trials failed: {errors[0]}")
        name = " ".join(f"{key}={as_text(value)}" for key, value in spec.changes().items()) or "the defaults"
        print(f"{name}: {runner.score(entries):.2%} mean {'validation' if spec.val else 'test'} accuracy")
        return runner.score(entries)
