"""What can be said of a user's own code, from its scores alone."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from experiments.analysis.advice import Advisor
from experiments.analysis.wording import Finding

LOSS = re.compile(r"loss|err|mse|mae|perplex|cost|regret", re.IGNORECASE)


class UsersAdvisor(Advisor):
    def warnings(self, summary: pd.DataFrame) -> Iterator[Finding]:
        yield from super().warnings(summary)
        runs, metric = self.runs, self.runs.metric
        if self.config["options"]["minimize"] is None and not metric.minimize and LOSS.search(metric.name):
            text = f"A higher {metric.title} was taken as better. If it is not, rank the stored trials again:"
            best = self._settings(runs.table[runs.ids == runs.ranking[0]].iloc[0])
            yield Finding("Warning", text, self.commands.of(best, self._grid() | {"minimize": ["true"]}))
        repeated = runs.scores[runs.counts > 1]
        finished = (runs.table["status"] == "ok").any()
        if finished and len(repeated) and (np.nanmax(repeated, axis=1) == np.nanmin(repeated, axis=1)).all():
            yield Finding(
                "Warning",
                f"The {metric.title} never varies with the seed, so the intervals show no luck and more seeds add "
                "nothing. If the training is random, see that it uses the seed that it is given.",
            )
        yield from (Finding("Note", note) for note in self.config["objective"]["notes"])
