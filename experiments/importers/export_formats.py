"""Recognising which tool wrote a table of runs, and so which of its columns are settings and which are scores."""

import ast
import re
from typing import NamedTuple

import pandas as pd

from experiments.data.tables import number_parsing
from experiments.data.tables.categorical import as_categories, is_text
from experiments.data.tables.reader import Sheet
from experiments.importers import column_names
from mlpcore.errors import InputError

CONFIG_COLUMN = r"config[/.][^_].*"  # a setting in W&B or Ray Tune
# For the tools that mark their columns by a prefix, the pattern of a setting's name and that of a score's.
PREFIXED_COLUMNS = {
    "Optuna": ("params_.+|Param .+", r"value|values?_.+|Objective \d+"),
    "MLflow": (r"params\..+", r"metrics\..+"),
    "W&B": (CONFIG_COLUMN, r"summary[/.][^_].*"),
}
# The columns that Ray Tune adds to every result.
RAY_BOOKKEEPING = re.compile(
    r"done|training_iteration|trial_id|date|timestamp|pid|hostname|node_ip|logdir|experiment_(id|tag)|\w+_since_restore"
    r"|time_\w+_s|warmup_time|(timesteps|episodes)_(total|this_iter)|should_checkpoint|checkpoint_dir_name|perf/.*",
    re.IGNORECASE,
)
# The columns of MLflow's and W&B's exports that are neither settings nor scores.
BOOKKEEPING = re.compile(
    r"Start Time|End Time|Duration|Run ID|(Run )?Name|Source (Type|Name)|User|Status|State|Notes|Tags|Created|Updated"
    r"|Runtime|Sweep|Agent|ID|Group|Job Type|Hostname|Description|Commit|GitHub|GPU (Count|Type)"
    r"|_.*|(.*/)?(runtime|time|seconds|duration)",
    re.IGNORECASE,
)


class Export(NamedTuple):
    """What kind of table this is.

    Attributes:
        tool: the one that wrote it, such as "Optuna". If it is None, `settings` and `scores` are only a guess.
        settings: the columns of hyperparameters.
        scores: the columns of results. The one that a user most likely wants to rank on is first.
    """

    tool: str | None
    settings: list[str]
    scores: list[str]


def recognise(sheet: Sheet) -> Export:
    """Identify the tool by the names of the columns. This also changes `sheet`, to undo the tool's cell encodings."""
    _undo_apostrophes(sheet)
    if {"config", "summary"} <= set(sheet.cells) and str(sheet.cells["config"].iloc[0]).startswith("{"):
        _expand_dictionaries(sheet, "config")
        _expand_dictionaries(sheet, "summary")
    columns = [name for name in sheet.cells if not name.startswith("Unnamed: ")]

    def matching(pattern: str) -> list[str]:
        return [name for name in columns if re.fullmatch(pattern, name, re.IGNORECASE)]

    def export(tool: str | None, settings: list[str], scores: list[str]) -> Export:
        scores = [name for name in scores if _is_numeric(sheet, name)]
        return Export(tool, settings, sorted(scores, key=column_names.preference))

    if matching("mean_test_.+") and (settings := matching("param_.+")):
        _restore_values(sheet, settings)
        return export("scikit-learn", settings, matching("mean_(test|train)_.+"))
    if columns[:2] == ["Number", "State"] and (settings := matching("Param .+")):
        # optuna-dashboard puts the objectives next, under any names that the study gave them.
        return export("Optuna", settings, columns[2 : columns.index(settings[0])])
    for tool, (setting_pattern, score_pattern) in PREFIXED_COLUMNS.items():
        settings, scores = matching(setting_pattern), matching(score_pattern)
        if settings and scores:
            return export(tool, settings, scores)
    settings = matching(CONFIG_COLUMN)
    if matching("trial_id|training_iteration") and (settings or matching("time_total_s")):
        outside_config = matching(r"(?!config[/.]).+")
        return export("Ray Tune", settings, [name for name in outside_config if not RAY_BOOKKEEPING.fullmatch(name)])
    flat = [name for name in columns if not BOOKKEEPING.fullmatch(name)]
    if matching("Run ID") and matching("Status"):  # MLflow's web page exports parameters, then metrics, then tags
        last_score = max((index for index, name in enumerate(flat) if _is_result(sheet, name)), default=len(flat))
        untagged = [name for index, name in enumerate(flat) if index <= last_score or _is_numeric(sheet, name)]
        return export("MLflow", *_settings_and_scores(sheet, untagged))
    is_wandb = matching("_wandb.*|_runtime") or (matching("Name") and matching("State|Created|Runtime|Sweep"))
    return export("W&B" if is_wandb else None, *_settings_and_scores(sheet, flat))


def _settings_and_scores(sheet: Sheet, columns: list[str]) -> tuple[list[str], list[str]]:
    """Divide columns without prefixes into settings and scores. After the first score, numbers that vary are scores."""
    settings: list[str] = []
    scores: list[str] = []
    for name in columns:
        varies = sheet.cells[name].nunique() > len(sheet.cells) / 2
        measured = "/" in name or (varies and not column_names.SETTING & set(column_names.words(name)))
        if column_names.STEP.fullmatch(name):
            continue
        if _is_result(sheet, name) or (scores and measured and _is_numeric(sheet, name)):
            scores.append(name)
        elif not name.startswith("best_"):
            settings.append(name)
    return settings, scores


def _is_result(sheet: Sheet, name: str) -> bool:
    if not column_names.is_score(name) or not _is_numeric(sheet, name):
        return False
    is_float_width = name == "precision" and set(sheet.cells[name].astype(str)) & {"16", "32", "16.0", "32.0"}
    return not is_float_width


def _is_numeric(sheet: Sheet, name: str) -> bool:
    """Whether most of the column's values are numbers. Of a text column, only the first 200 values are examined."""
    cells = sheet.cells[name]
    if not is_text(cells):
        return bool(cells.notna().any())
    present = [cell for cell in cells.cat.categories[:200] if not number_parsing.is_missing(cell)]
    return 2 * sum(map(number_parsing.is_number, present)) > len(present)


def _undo_apostrophes(sheet: Sheet) -> None:
    """MLflow writes -0.5 as '-0.5, to keep a spreadsheet from running it."""
    for name, cells in sheet.cells.select_dtypes("category").items():
        if cells.cat.categories.str.startswith("'").any():
            sheet.cells[name] = as_categories(cells.astype(str).str.replace(r"^'(?=[-+=@])", "", regex=True))


def _restore_values(sheet: Sheet, settings: list[str]) -> None:
    """Write None and whole numbers as the search was given them, which scikit-learn's column `params` shows.

    A parameter's own column is empty both for None and where it was unused, and may hold 1.0 for 1.
    """
    if "params" not in sheet.cells:
        return
    for name in settings:
        key = re.escape(name.removeprefix("param_"))
        pattern = rf"'{key}': (?:np\.\w+\()?(None|-?\d+(?:\.0)?)\)?[,}}]"
        given = sheet.cells["params"].astype(str).str.extract(pattern, expand=False)
        if given.notna().any():
            was_text = is_text(sheet.cells[name])
            sheet.cells[name] = as_categories(sheet.cells[name].astype(object).mask(given.notna(), given))
            sheet.exact = {*sheet.exact, *given.dropna(), *(() if was_text else sheet.cells[name])}


def _expand_dictionaries(sheet: Sheet, name: str) -> None:
    """Replace a column of dictionaries, as W&B's API gives, by a column for each entry. Cells are parsed, never run."""
    records = []
    for line, cell in sheet.cells[name].items():
        try:
            records.append(_flattened(ast.parse(cell or "{}", mode="eval").body, name))
        except (SyntaxError, ValueError, RecursionError):
            raise InputError(f"{sheet.name}, line {line}: {name} is not a dictionary. Export the runs again.") from None
    expanded = pd.DataFrame(records, sheet.cells.index)
    sheet.cells = sheet.cells.drop(columns=name).assign(**{key: as_categories(expanded[key]) for key in expanded})


def _flattened(node: ast.expr, name: str) -> dict[str, str]:
    if not isinstance(node, ast.Dict):
        return {name: _node_text(node)}
    flat: dict[str, str] = {}
    for key, value in zip(node.keys, node.values, strict=True):
        flat |= _flattened(value, f"{name}.{_node_text(key)}") if key else {}
    return flat


def _node_text(node: ast.expr) -> str:
    return str(node.value) if isinstance(node, ast.Constant) else ast.unparse(node)
