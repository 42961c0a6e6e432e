"""What a user's code adds to a report: warnings that follow from its scores, and notes on its files."""

import re
from collections.abc import Iterator

import pandas as pd

from experiments.findings.advisor import Advisor
from experiments.findings.command_syntax import spelt
from experiments.findings.finding import Finding, Priority
from experiments.importers.column_names import lower_is_better
from experiments.objectives.reporter import Reporter
from experiments.objectives.user_code.file_findings import folder_findings, newer_file_warnings

LOSS_NAME = re.compile(r"loss|err|mse|mae|perplex|cost|regret", re.IGNORECASE)  # a name that may be a loss


class UserCodeAdvisor(Advisor):
    how_to_vary = "If the training is random, check that it uses the seed it is given."

    def warnings(self, summary: pd.DataFrame) -> Iterator[Finding]:
        yield from newer_file_warnings(self.config)
        yield from super().warnings(summary)
        runs, metric = self.runs, self.runs.metric
        direction_was_guessed = self.config["options"]["minimize"] is None and "data" not in self.config
        if direction_was_guessed and metric.minimize:
            yield Finding(
                "Note", f"A lower {metric.title} was taken as better, because of its name. {self._to_maximize()}"
            )
        elif direction_was_guessed and lower_is_better(metric.name) is not False and LOSS_NAME.search(metric.name):
            text = f"A higher {metric.title} was taken as better. If lower is better, rank again without retraining:"
            minimizing = self.swept_grid() | {"minimize": ["true"]}
            yield Finding("Warning", text, self.commands.repeat(self.winner_settings, minimizing))
        if runs.matrix.ignores_seeds and (runs.table["status"] == "ok").any():
            text = f"The {metric.title} never varies with the seed, so more seeds add nothing."
            yield Finding("Warning", f"{text} {self.how_to_vary}")
        yield from (Finding("Note", note, priority=Priority.NEXT) for note in self.config["objective"]["notes"])
        yield from folder_findings(runs, self.config)

    def _to_maximize(self) -> str:
        return f"If higher is better, add {spelt('minimize', self.config['objective'])}=false."


class UserCodeReporter(Reporter):
    advisor = UserCodeAdvisor
