"""The run keys, such as seeds and n_jobs. They say how a sweep runs, as opposed to what a trial trains."""

import math
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Literal

from experiments.core import shell
from experiments.core.key_rules import BOUNDS, COMBINATIONS, CONDITIONS, DEVICES, DURATION, NAMES, THRESHOLD
from experiments.core.limits import MAX_TRIALS
from mlpcore import keys
from mlpcore.errors import InputError
from mlpcore.keys import key, one_of, optional, text

SEED = keys.whole("a whole number from 0 up", lambda value: 0 <= value < 2**31 - 2)
SEEDS = keys.Rule(
    f"{keys.COUNT.allowed}, or auto",
    lambda value: "auto" if str(value).lower() == "auto" else keys.COUNT.parse(value),
    ("auto",),
)
FIRST_SEEDS = 3  # seeds=auto starts with so many
FOLDER_NAME = text(
    "a folder's name, with no slash",
    lambda name: Path(name).parts == (name,) and name not in ("..", "/") and not name.startswith("trials.db"),
)
PLOT_FORMATS = one_of("png", "svg", "pdf")
SEARCHES = one_of("grid", "random", "tpe", "bayes")
SAMPLER = "optuna"  # the value of `search` that stands for a sampler which was given from Python
SEARCH = keys.Rule(SEARCHES.allowed, lambda value: value if value == SAMPLER else SEARCHES.parse(value), SEARCHES.words)
BAYES_COMPUTE = 100  # the default of `compute` under search=bayes


@dataclass(frozen=True)
class Options:
    """A value for each run key. Each field gives its default, the rule for its values, and its line of --help.

    Example:
        >>> options = Options(seeds="auto", folds=5)
        >>> options.first_seeds, options.n_jobs
        (5, -1)
    """

    objective: str | None = key(
        None, optional(text("FILE.py:NAME or MODULE:NAME")), "your own function or estimator, in place of the network"
    )
    version: str | None = key(None, optional(text("any text")), "give it a new value to retrain stored trials")
    watch: tuple[str, ...] = key((), NAMES, "files, folders or $VARIABLES that your code reads; a change retrains")
    metric: str | None = key(
        None,
        optional(text("a score's name")),
        "what to rank on: acc, balanced_acc, auc, f1 or log_loss; in a regression rmse, mae or r2. "
        "A list such as [acc,seconds] ranks on the first, and finds the Pareto front",
    )
    minimize: bool | None = key(
        None, optional(keys.SWITCH), "whether a lower score is better; give a list if metric is one"
    )
    require: dict[str, dict[str, float]] | None = key(
        None, optional(BOUNDS), "limits that the winner's mean scores must meet"
    )
    pick: str = key("last", one_of("last", "best"), "which epoch gives a run of your own code its scores")
    seeds: int | Literal["auto"] = key(
        10, SEEDS, "runs of each configuration; auto adds more until the winner is clear"
    )
    max_trials: int | None = key(
        None, optional(keys.COUNT), "the most trials for seeds=auto; by default 200, plus 10 per configuration"
    )
    seed: int | None = key(None, optional(SEED), "run only this seed; with -m, seed=1,2,3 runs those three")
    results: str = key("results", text("a folder's path"), "the folder that holds all sweeps and stored trials")
    name: str | None = key(None, optional(FOLDER_NAME), "this sweep's folder; by default the date and time")
    report: bool = key(True, keys.SWITCH, "false skips the plots and the page")
    findings: str = key("short", one_of("short", "all"), "which findings are printed; findings.md always has all")
    plot_format: str = key("png", PLOT_FORMATS, "also write each plot in this format, for a slide or a paper")
    margin: float | None = key(
        None, optional(keys.NOT_NEGATIVE), "a smaller difference counts as equivalent; by default 0.005 of an accuracy"
    )
    n_jobs: int = key(
        -1,
        keys.whole("a whole number from 1 to 1024, or -1 for every core", lambda n: 1 <= n <= 1024 or n == -1),
        "worker processes",
    )
    gpus: str | tuple[int, ...] | None = key(
        None, optional(DEVICES), "the GPUs for your own code; each worker gets one"
    )
    per_gpu: int = key(1, keys.COUNT, "workers that share a GPU")
    label: str | None = key(None, optional(text("a column's name")), "the column of a table to predict")
    task: str = key(
        "auto",
        one_of("auto", "classification", "regression"),
        "auto chooses regression if the label has many distinct numbers",
    )
    drop: tuple[str, ...] = key((), NAMES, "columns to leave out of the features")
    dates: tuple[str, ...] = key((), NAMES, "columns of dates that become features, as a number of days")
    group: str | None = key(
        None, optional(text("a column's name")), "a column such as a patient id; rows that share it are never split up"
    )
    time: str | None = key(
        None, optional(text("a column's name")), "a column of times: earlier rows train, and later ones are held out"
    )
    folds: int | None = key(
        None,
        optional(keys.whole("a whole number from 2 to 100", lambda n: 2 <= n <= 100)),
        "cross-validate with this many folds; each seed uses the next fold",
    )
    test: float = key(0.2, keys.SHARE, "share of a table held out for testing; 0 uses every row")
    test_data: str | None = key(None, optional(text("a table's path")), "a separate table of test rows")
    encoding: str | None = key(None, optional(text("a name such as cp1250")), "a table's text encoding")
    decimal: str | None = key(None, optional(one_of("point", "comma")), "a table's decimal mark, if it is ambiguous")
    baselines: bool = key(False, keys.SWITCH, "also fit a linear model and boosted trees on the same splits")
    threshold: str | float | None = key(
        None, optional(THRESHOLD), "the saved winner's decision threshold, or the score that chooses it"
    )
    search: str = key("grid", SEARCH, "grid tries every combination; bayes suits slow, noisy trials")
    budget: int = key(50, keys.COUNT, "how many configurations a search tries, unless compute limits it")
    compute: float | None = key(
        None,
        optional(keys.POSITIVE),
        f"full training runs that a search may spend; by default {BAYES_COMPUTE} for bayes",
    )
    max_time: float | None = key(None, optional(DURATION), "a time limit, after which the sweep reports on what it has")
    prune: bool | None = key(None, optional(keys.SWITCH), "whether a search stops runs that lag; by default bayes does")
    first: tuple[dict[str, Any], ...] = key((), COMBINATIONS, "configurations that a search tries first")
    search_seed: int = key(0, SEED, "the seed for a search's own random choices")
    parallel: int = key(4, keys.COUNT, "how many configurations a search proposes at once")
    zip: tuple[str, ...] | None = key(None, optional(NAMES), "swept keys whose values are paired up, first with first")
    when: dict[str, dict[str, Any]] | None = key(
        None, optional(CONDITIONS), "pass a key only when other keys have given values"
    )
    skip: tuple[dict[str, Any], ...] = key((), COMBINATIONS, "combinations that are never trained")
    ablate: bool = key(False, keys.SWITCH, "try each value alone against a baseline, which has each key's first value")
    across: str | None = key(
        None, optional(text("a swept key")), "the key whose values are problems, such as data sets"
    )
    compare: str | None = key(
        None, optional(text("a swept key")), "the key whose values are methods to tune and compare"
    )
    test_metric: str | None = key(
        None, optional(text("a score's name")), "a held-out score to report for what metric picks"
    )
    timeout: float | None = key(None, optional(keys.POSITIVE), "seconds after which a trial has failed")
    keep_going: bool = key(False, keys.SWITCH, "run every trial, even if the first ones all fail in the same way")
    scheduler: str | None = key(
        None, optional(text("an address such as tcp://HOST:8786")), "run trials on this Dask scheduler"
    )
    question: str | None = key(None, optional(text("a sentence")), "the report's title")

    def __post_init__(self) -> None:
        keys.canonicalise(self)
        if self.max_trials and self.seeds != "auto":
            raise InputError("max_trials caps seeds=auto. Add seeds=auto, or leave it out.")
        if self.max_trials and self.search == "bayes":
            raise InputError("search=bayes adds seeds by itself. In place of max_trials, give compute.")
        if self.parallel != Options.parallel and self.search in ("grid", "random") and not self.prune:
            raise InputError("parallel is for search=tpe or bayes. To set how many trials run at once, use n_jobs.")
        if self.search == "grid" and (given := [name for name in ("compute", "prune", "first") if getattr(self, name)]):
            raise InputError(f"{given[0]} is for a search, and this is a grid. Add search=bayes, or leave it out.")
        if self.ablate and self.search != "grid":
            raise InputError("ablate tries each listed value once, so it takes no search. Leave out one of the two.")
        if self.ablate and self.compare:
            raise InputError("ablate and compare ask for different reports. Leave out one of the two.")
        if self.baselines and self.across:
            raise InputError("baselines needs a single winner, and across gives none. Leave out one of the two.")
        if self.threshold and self.across:
            raise InputError("threshold needs a single winner, and across gives none. Leave out one of the two.")
        if self.plot_format != Options.plot_format and not self.report:
            raise InputError(
                f"plot_format={self.plot_format} asks for plots, and report=false for none. Leave out one."
            )
        if self.per_gpu != Options.per_gpu and not self.gpus:
            raise InputError(
                f"per_gpu says how many workers share a GPU. Name the GPUs too, as in {shell.quote('gpus=[0,1]')}."
            )
        if self.gpus and self.scheduler:
            raise InputError("gpus is for local workers. On Dask, start each worker with its own CUDA_VISIBLE_DEVICES.")
        if self.search == "bayes":
            object.__setattr__(self, "compute", self.compute or BAYES_COMPUTE)

    @property
    def first_seeds(self) -> int:
        """How many seeds every configuration gets. Under seeds=auto, it is rounded up to use every fold equally."""
        if self.seeds != "auto":
            return self.seeds
        folds = self.folds or 1
        return folds * math.ceil(FIRST_SEEDS / folds)

    def trial_cap(self, n_configurations: int) -> int:
        """How many trials seeds=auto may spend on so many configurations."""
        return self.max_trials or min(max(10, self.first_seeds) * n_configurations + 200, MAX_TRIALS)

    @property
    def root(self) -> Path:
        """The folder that holds the store and the sweeps' folders."""
        return Path(self.results).expanduser()


# The run keys about `data`. A function reads its own data, so it refuses them.
TABLE_KEYS = (
    "label", "task", "drop", "group", "run.time", "folds", "test", "test_data", "encoding", "decimal", "baselines",
    "run.dates", "run.threshold",
)  # fmt: skip
# The run keys about a user's own training code, which the built-in network refuses.
CODE_KEYS = ("version", "run.watch", "run.pick", "run.gpus", "run.per_gpu")
# These give way to a user's parameter of the same name. So they are listed as run.NAME, which always means the run key.
YIELDING_KEYS = (
    "keep_going", "time", "across", "compare", "test_metric", "compute", "max_time", "prune", "first", "when", "skip",
    "ablate", "pick", "gpus", "per_gpu", "watch", "require", "plot_format", "dates", "threshold", "findings",
)  # fmt: skip
RUN_PREFIX = "run."


def listed_name(name: str) -> str:
    """The name under which `RUN_KEYS` lists a field of `Options`.

    >>> listed_name("seeds"), listed_name("keep_going")
    ('seeds', 'run.keep_going')
    """
    return RUN_PREFIX + name if name in YIELDING_KEYS else name


RUN_KEYS = {listed_name(declared.name): declared for declared in fields(Options)}
OPTION_DEFAULTS: dict[str, Any] = {name: declared.default for name, declared in RUN_KEYS.items()}
