"""The finding that a sweep's trials did not all run on the same libraries."""

from collections.abc import Iterator

import pandas as pd

from experiments.core.formatting import listed
from experiments.findings.finding import Finding

NOT_RECORDED, AS_IN_CONFIG = (
    "not recorded",
    "as in config.yaml",
)  # in the column `versions`, besides lists such as numpy==2.0.2
PHRASES = {NOT_RECORDED: "versions that were not recorded", AS_IN_CONFIG: "those in config.yaml"}


def mixed_versions(trials: pd.DataFrame) -> Iterator[Finding]:
    """trials.csv has the column `versions` only if they differ."""
    if "versions" in trials:
        counts = trials["versions"].value_counts()
        groups = listed(f"{n:,} on {PHRASES.get(versions, versions)}" for versions, n in counts.items())
        yield Finding(
            "Warning",
            f"The trials {'may not have run' if NOT_RECORDED in counts else 'did not run'} on the same libraries: {groups}. "
            "Versions can round differently, and a chaotic setting then ends elsewhere. To train all of them alike, "
            "add results=NEW_FOLDER.",
        )
