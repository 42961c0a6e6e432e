"""Calling a user's function in a worker."""

from dataclasses import dataclass, field

from experiments.core.trainer import Trainer, TrialContext
from experiments.core.trial import FinishedTrial, Result, Trial
from experiments.core.trial_folder import TrialFolders
from experiments.objectives.user_code.global_seed import seed_globally
from experiments.objectives.user_code.returned_scores import result_of
from experiments.objectives.user_code.serialization import UserCode, call_arguments
from experiments.objectives.user_code.starting_state import StartingState


@dataclass(frozen=True)
class FunctionTrainer(Trainer):
    code: UserCode
    takes_seed: bool
    keys: frozenset[str]  # which the names of its scores must not clash with
    folders: TrialFolders
    score_names: tuple[str, ...] = ()  # for the numbers of a returned tuple
    state: StartingState = field(default_factory=StartingState)

    def run(self, trial: Trial, context: TrialContext) -> FinishedTrial:
        self.state.save([self.code.target], self.code.objects.values())
        result = self.folders.run_in(trial, lambda: self.state.run(lambda: self._call(trial, context), context.notify))
        return FinishedTrial(trial, result)

    def _call(self, trial: Trial, context: TrialContext) -> Result:
        arguments = call_arguments(self.code, trial.parameters)
        if self.takes_seed:
            arguments["seed"] = trial.seed
        else:
            seed_globally(trial.seed, self.code.snapshot.imports)
        return result_of(
            lambda: self.code.target(**arguments),
            self.keys | set(trial.parameters),
            trial.stop_rule,
            self.score_names,
            context.report_step,
        )
