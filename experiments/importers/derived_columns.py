"""Telling the settings that were varied from what a tracker logs beside them: outputs, and values that follow."""

import math
import re
from itertools import combinations

import pandas as pd

from experiments.core import shell
from experiments.data.tables.categorical import as_categories
from experiments.data.tables.number_parsing import is_missing, is_number
from experiments.importers import column_names
from mlpcore.errors import InputError

MOST_SOURCES = 10  # the most settings among which a column's sources are sought
MOST_GRID_VALUES = 8  # a number with more values than this was probably sampled
FEWEST_RUNS = 8  # in fewer, a setting can follow the seeds by chance
COMPUTED = {"per", "total", "effective", "scaled", "params", "parameters", "flops", "steps"}  # as in steps_per_epoch
LONG_FRACTION = re.compile(r".*\.0*[1-9]\d{5,}.*")  # such as 0.0257663, which nobody typed
PATH = re.compile(r".*[/\\].*|.+\.[a-z]\w{1,10}")
WEIGHTS_FILE = re.compile(r".+\.(pth?|ckpt|h5|keras|safetensors|pkl|joblib|onnx|bin|npz)")


def without_derived(cells: pd.DataFrame, varied: list[str], replicates: list[str]) -> tuple[list[str], dict[str, str]]:
    """The factors among the `varied` columns, and for each of the others a clause on why it is none.

    Raises InputError, which asks for --factors, if the table does not show whether a column was set.
    """
    table = pd.DataFrame({name: as_categories(cells[name]) for name in [*varied, *replicates]})
    replicates = [name for name in replicates if table[name].nunique() < len(table)]
    reasons = dict.fromkeys(filter(column_names.is_output, varied), "named like an output")
    factors = [name for name in varied if name not in reasons]
    reasons |= dict.fromkeys(_run_metadata(table, factors, replicates), "different in every run")
    factors = [name for name in varied if name not in reasons]
    if not factors:
        return [name for name in varied if not column_names.is_output(name)] or varied, {}

    def suspicion(name: str) -> tuple[int, ...]:
        """Of columns that determine each other, the one that sorts last is dropped."""
        column, words = table[name], _own_words(name)
        by_name = len(words & COMPUTED) or -len(words & column_names.SETTING)
        return _is_label(column), column.nunique(), by_name, _is_numeric(column), varied.index(name)

    for name in sorted(factors, key=suspicion, reverse=True):
        others = [other for other in factors if other != name]
        if others and (reason := _why_derived(table, name, others, replicates)):
            reasons[name], factors = reason, others
    return factors, reasons


def _run_metadata(table: pd.DataFrame, varied: list[str], replicates: list[str]) -> list[str]:
    """The paths, names and timings that differ in every run.

    A number that differs in every run may have been sampled. It stays, unless the other settings fill a grid.
    """
    unique = [name for name in varied if table[name].nunique() == len(table)]
    others = [name for name in varied if name not in unique]
    design = table[[*others, *replicates]]
    grid_size = design.nunique().astype(float).prod()
    fills_a_grid = bool(others) and not design.duplicated().any() and grid_size <= 2 * len(table)
    computed = [name for name in unique if COMPUTED & _own_words(name)]
    if not others and computed and len(computed) == len(unique) - 1:  # such as each model's number of parameters
        return computed
    return [name for name in unique if fills_a_grid or not is_number(table[name].iloc[0])]


def _why_derived(table: pd.DataFrame, name: str, others: list[str], replicates: list[str]) -> str | None:
    """A clause on why a column is no factor, or None if it is one."""
    if sources := _sources(table, name, others, replicates):
        source = table[sources[0]]
        is_coarser = len(sources) == 1 and source.nunique() > table[name].nunique()
        if is_coarser and _is_numeric(source) and not _is_numeric(table[name]) and not _is_label(table[name]):
            # Each optimizer may have had its own rates, or "large" may only be a word for some widths.
            raise _unclear(f"Each {sources[0]} goes with one {name}, so {name} may be only a label", name, others)
        return f"determined by {' and '.join(sources)}"
    n_values = table[name].nunique()
    for other in [*replicates, *others]:
        is_one_to_one = table[other].nunique() == n_values == _n_combinations(table, [name, other])
        if is_one_to_one and (other in replicates or _rise_together(table[name], table[other])):
            return f"determined by {other}"
    if not _is_label(table[name]):
        return None
    fixes_the_rest = _n_combinations(table, [name, *others]) == n_values
    if fixes_the_rest and n_values == _n_combinations(table, others):
        return "determined by the other settings"
    if _own_words(name) & column_names.INPUT:
        return None
    fixes_some = any(_n_combinations(table, [name, other]) == n_values for other in others)
    is_checkpoint = {"checkpoint", "ckpt"} & _own_words(name) and _all_match(PATH, table[name])
    holds_weights = is_checkpoint or _all_match(WEIGHTS_FILE, table[name])
    if holds_weights and fixes_some:
        return "a path that the runs wrote"
    is_crossed = _n_combinations(table, [name, *others]) == n_values * _n_combinations(table, others)
    is_planned = is_crossed and table.groupby([name, *others], observed=True).size().nunique() == 1
    if (holds_weights and not is_planned) or fixes_the_rest:
        raise _unclear(f"{name} may be a setting, or something that each run wrote", name, others)
    return None


def _sources(table: pd.DataFrame, name: str, others: list[str], replicates: list[str]) -> list[str]:
    """The fewest columns that fix this one's value. They must fill a grid, as scattered values fix any column."""
    n_values = table.nunique()
    candidates = [other for other in others if _is_on_a_grid(table[other])][:MOST_SOURCES]
    if "" in set(table[name]):  # a setting that only some runs use
        return []
    may_follow_seeds = len(table) >= FEWEST_RUNS and not column_names.SETTING & _own_words(name)
    for extra in ([], replicates) if replicates and may_follow_seeds else ([],):
        for size in (1, 2, 3):
            for chosen in combinations(candidates, size):
                sources = [*chosen, *extra]
                grid_size = math.prod(int(n_values[source]) for source in sources)
                if grid_size > len(table) or (grid_size == len(table) and len(sources) == 1):
                    continue
                if size > 1 and not extra and n_values[name] <= n_values[sources].max():  # as in a Latin square
                    continue
                if _n_combinations(table, [*sources, name]) == grid_size == _n_combinations(table, sources):
                    return sources
    return []


def _rise_together(first: pd.Series, second: pd.Series) -> bool:
    """Whether two sampled numbers are in the same or the opposite order, as when one is a tenth of the other."""
    ranks = pd.DataFrame([pd.to_numeric(cells.astype(str), errors="coerce") for cells in (first, second)]).T.rank()
    return first.nunique() > MOST_GRID_VALUES and bool(abs(ranks.corr().to_numpy()[0, 1]) > 1 - 1e-12)


def _is_on_a_grid(cells: pd.Series) -> bool:
    """Whether every run has a value, and the values were listed and not sampled."""
    values = list(cells.unique())
    is_sampled = len(values) > MOST_GRID_VALUES or any(map(LONG_FRACTION.fullmatch, values))
    return "" not in values and not (is_sampled and _is_numeric(cells))


def _is_label(cells: pd.Series) -> bool:
    """Whether a column holds paths or names, which are often made from the other settings."""
    is_named_so = _own_words(str(cells.name)) & {*column_names.PLACE, "tag", "group"}
    return not _is_numeric(cells) and bool(is_named_so or _all_match(PATH, cells))


def _own_words(name: str) -> set[str]:
    """The words of a name, without the prefix that the tool gives every setting."""
    return set(column_names.words(re.sub(r"^(params|config)[./]", "", name)))


def _is_numeric(cells: pd.Series) -> bool:
    return all(is_number(cell) or is_missing(cell) for cell in cells.unique())


def _all_match(pattern: re.Pattern[str], cells: pd.Series) -> bool:
    return all(pattern.fullmatch(cell) for cell in cells.unique() if cell)


def _n_combinations(table: pd.DataFrame, names: list[str]) -> int:
    return int((~table.duplicated(names)).sum())


def _unclear(doubt: str, name: str, others: list[str]) -> InputError:
    without, with_it = (shell.quote(",".join(names)) for names in (others, [*others, name]))
    return InputError(f"{doubt}.\nSay which columns were varied: --factors {without} or --factors {with_it}")
