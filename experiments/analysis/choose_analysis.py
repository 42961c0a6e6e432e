"""Which analysis the keys across, compare and ablate ask for."""

from experiments.analysis.ablations import Ablations
from experiments.analysis.methods import Methods
from experiments.analysis.paper_analysis import PaperAnalysis
from experiments.analysis.problems import Design, split_into_problems
from experiments.analysis.runs import Runs
from experiments.analysis.shared_setting import SharedSetting
from experiments.analysis.sweep_record import SweepRecord
from mlpcore.errors import InputError


def analysis_for(runs: Runs, design: Design, sweep: SweepRecord | None = None) -> PaperAnalysis | None:
    """None if a ranking is wanted, or if every run diverged. Raises InputError if `design` does not fit the runs."""
    if not design.replaces_ranking or runs.diverged.all():
        return None
    problems = split_into_problems(runs, design, sweep)
    if design.compare:
        methods = Methods(runs, design, problems)
        if not methods.chosen:
            raise InputError(f"No method's best setting has a {methods.reported.name}. Give another test_metric.")
        return methods
    if not design.ablate:
        return SharedSetting(runs, design, problems)
    if runs.finalists or runs.sampled or runs.factors in ([], [design.across]):
        raise InputError("ablate needs a baseline and listed changes to it, and these runs have none. Leave it out.")
    return Ablations(runs, design, problems)
