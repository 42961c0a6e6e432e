"""The finding that a sweep's trials did not all run on the same libraries."""

from collections.abc import Iterator

import pandas as pd

from experiments.core.formatting import listed
from experiments.findings.finding import Finding

# The column `versions` of trials.csv holds one of these, or a list such as "numpy==2.0.2".
NOT_RECORDED = "not recorded"
AS_IN_CONFIG = "as in config.yaml"
PHRASES = {NOT_RECORDED: "versions that were not recorded", AS_IN_CONFIG: "those in config.yaml"}


def mixed_versions(trials: pd.DataFrame) -> Iterator[Finding]:
    """Warn if the trials ran on different library versions. Only then does trials.csv have the column `versions`."""
    if "versions" in trials:
        counts = trials["versions"].value_counts()
        groups = listed(f"{n:,} ran on {PHRASES.get(versions, versions)}" for versions, n in counts.items())
        did_not_run = "may not have run" if NOT_RECORDED in counts else "did not run"
        opening = f"The trials {did_not_run} on the same library versions, which can change scores."
        remedy = "To retrain them all, add results=NEW_FOLDER."
        yield Finding(
            "Warning",
            f"{opening} Of them, {groups}. {remedy}",
            short=f"{opening} {remedy}",
        )
