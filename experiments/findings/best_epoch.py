"""Findings on `pick`: which epoch the scores come from, and whether the other choice would change the winner."""

from collections.abc import Iterator

from experiments.analysis.best_epoch import at_best_epoch, can_pick
from experiments.analysis.sweep_record import SweepRecord
from experiments.findings.advisor import Advisor
from experiments.findings.command_syntax import spelt
from experiments.findings.finding import Finding
from experiments.findings.names import full_name


def best_epoch_findings(sweep: SweepRecord, advisor: Advisor) -> Iterator[Finding]:
    """Under pick=best, a note that says so. Under pick=last, a warning if pick=best has another winner."""
    metric, has_curves = sweep.metric, can_pick(sweep)
    if sweep.config["options"]["pick"] == "best":
        text = (
            f"Each run's scores are from its epoch with the best {metric.title}, so that score is a little optimistic."
        )
        if has_curves:
            yield Finding("Note", text)
        else:
            yield Finding("Warning", f"pick=best changed nothing, as no run reported {metric.title} by epoch.")
        return
    if not has_curves:
        return
    picked = at_best_epoch(sweep)
    last, best = (sweep.explored or advisor.runs), (picked.explored or picked.runs)
    assert best
    rival, leader = best.ranking[0], last.ranking[0]  # both number the configurations alike
    gain = best.means[rival] - best.means[leader]
    # The leaders of a search lie close together, so any small change would reorder them.
    if best.shortfalls[rival] or gain <= (metric.margin if advisor.searched else 0):
        return
    peak, end = (metric.format(runs.sign * runs.means[rival]) for runs in (best, last))
    ending = "diverges later" if last.all_diverged[rival] else f"ends at {end}"
    text = f"Runs are scored at their last epoch. At their best epoch, {full_name(best, rival)} would win."
    text += f" It reaches {metric.title} {peak}, but {ending}."
    if advisor.searched:
        yield Finding(
            "Warning", f"{text} To search by the best epoch, add {spelt('run.pick', sweep.config['objective'])}=best."
        )
    else:
        command = advisor.commands.repeat(advisor.winner_settings, advisor.swept_grid() | {"run.pick": ["best"]})
        yield Finding("Warning", f"{text} To rank by the best epoch, without retraining:", command)
