"""A user's function as an objective."""

from experiments.core.plan import Plan
from experiments.core.run_keys import RUN_KEYS
from experiments.core.trainer import Trainer
from experiments.core.trial import Settings, Trial
from experiments.objectives.function.parameters import FunctionParameters
from experiments.objectives.function.trainer import FunctionTrainer
from experiments.objectives.user_code.fingerprint import fingerprint
from experiments.objectives.user_code.global_seed import GENERATORS
from experiments.objectives.user_code.module_snapshot import ModuleSnapshot
from experiments.objectives.user_code.objective import SelfScoringObjective
from experiments.objectives.user_code.parameters import key_of
from experiments.objectives.user_code.serialization import UserCode
from experiments.objectives.user_code.source_values import computed_defaults

SCALARS = (bool, int, float, str, type(None))


class FunctionObjective(SelfScoringObjective):
    kind = "function"
    parameters: FunctionParameters

    def __init__(self, code: UserCode) -> None:
        super().__init__(FunctionParameters(code))
        self.code = code
        self.needs_worker = code.import_path is not None

    def prepare(self, plan: Plan) -> list[str]:
        super().prepare(plan)
        objects = {key: value for key, value in plan.objects.items() if key != "objective"}
        self.identity = self.code.identify(plan, objects)
        self._identify_computed_defaults()
        if not self.parameters.takes_seed:
            self.notes.append(f"{self.name} has no parameter seed, so each trial seeded {GENERATORS}.")
        shadowed = [key for key in plan.overridden if key in RUN_KEYS and f"params.{key}" in self.parameters.defaults]
        return [f"{key}= is the sweep's own key. The parameter of that name is params.{key}=." for key in shadowed]

    def trials(self, settings: Settings, seeds: list[int]) -> list[Trial]:
        parameters = self.code.to_json(self._always_passed | self.parameters.non_default(settings))
        return [Trial(self.identity, parameters, seed) for seed in seeds]

    def trainer(self, trial: Trial) -> Trainer:
        return FunctionTrainer(
            self.code, self.parameters.takes_seed, frozenset(self.parameters.defaults), self.folders, self.score_names
        )

    def _identify_computed_defaults(self) -> None:
        """A file's digest misses defaults that it computes. A number or a text is passed, and the rest are hashed."""
        names = computed_defaults(self.code.target, self.code.snapshot) if self.code.import_path else set()
        keys = {key_of(name) for name in names}
        computed = {key: value for key, value in self.parameters.defaults.items() if key in keys}
        self._always_passed = {key: value for key, value in computed.items() if type(value) in SCALARS}
        if others := {key: value for key, value in computed.items() if key not in self._always_passed}:
            self.identity["(defaults)"] = fingerprint(others, ModuleSnapshot())
