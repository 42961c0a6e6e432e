"""Which tool wrote a table of runs, and so which of its columns are settings and which are scores."""

import ast
import re
from typing import NamedTuple

import pandas as pd

from experiments.data.tables import number_parsing
from experiments.data.tables.categorical import as_categories, is_text
from experiments.data.tables.reader import Sheet
from experiments.importers import column_names
from mlpcore.errors import InputError

RAY_OWN = re.compile(
    r"done|training_iteration|trial_id|date|timestamp|pid|hostname|node_ip|logdir|experiment_(id|tag)|\w+_since_restore"
    r"|time_\w+_s|warmup_time|(timesteps|episodes)_(total|this_iter)|should_checkpoint|checkpoint_dir_name|perf/.*",
    re.IGNORECASE,
)
BOOKKEEPING = re.compile(
    r"Start Time|End Time|Duration|Run ID|(Run )?Name|Source (Type|Name)|User|Status|State|Notes|Tags|Created|Updated"
    r"|Runtime|Sweep|Agent|ID|Group|Job Type|Hostname|Description|Commit|GitHub|GPU (Count|Type)"
    r"|_.*|(.*/)?(runtime|time|seconds|duration)",
    re.IGNORECASE,
)


class Export(NamedTuple):
    """`tool` is None for any other table, whose `settings` and `scores` are only a guess."""

    tool: str | None
    settings: list[str]
    scores: list[str]  # the likeliest to be wanted first


def recognise(sheet: Sheet) -> Export:
    """Tell the tool by its columns. What a tool packs into cells is unpacked in `sheet`."""
    _undo_apostrophes(sheet)
    if {"config", "summary"} <= set(sheet.cells) and str(sheet.cells["config"].iloc[0]).startswith("{"):
        _unfold(sheet, "config")
        _unfold(sheet, "summary")
    columns = [name for name in sheet.cells if not name.startswith("Unnamed: ")]

    def like(pattern: str) -> list[str]:
        return [name for name in columns if re.fullmatch(pattern, name, re.IGNORECASE)]

    def export(tool: str | None, settings: list[str], scores: list[str]) -> Export:
        scores = [name for name in scores if _is_numeric(sheet, name)]
        return Export(tool, settings, sorted(scores, key=column_names.preference))

    if like("mean_test_.+") and (settings := like("param_.+")):
        _spell_none(sheet, settings)
        return export("scikit-learn", settings, like("mean_(test|train)_.+"))
    if (settings := like("params_.+|Param .+")) and (scores := like(r"value|values?_.+|Objective \d+")):
        return export("Optuna", settings, scores)
    if (settings := like(r"params\..+")) and (scores := like(r"metrics\..+")):
        return export("MLflow", settings, scores)
    if (settings := like(r"config[/.][^_].*")) and (scores := like(r"summary[/.][^_].*")):
        return export("W&B", settings, scores)
    if like("trial_id|training_iteration") and (settings or like("time_total_s")):
        return export("Ray Tune", settings, [name for name in like(r"(?!config[/.]).+") if not RAY_OWN.fullmatch(name)])
    flat = [name for name in columns if not BOOKKEEPING.fullmatch(name)]
    if like("Run ID") and like("Status"):  # from its web page: parameters, then metrics, then tags
        last = max((at for at, name in enumerate(flat) if _is_result(sheet, name)), default=len(flat))
        untagged = [name for at, name in enumerate(flat) if at <= last or _is_numeric(sheet, name)]
        return export("MLflow", *_sorted_out(sheet, untagged))
    is_wandb = like("_wandb.*|_runtime") or (like("Name") and like("State|Created|Runtime|Sweep"))
    return export("W&B" if is_wandb else None, *_sorted_out(sheet, flat))


def _sorted_out(sheet: Sheet, columns: list[str]) -> tuple[list[str], list[str]]:
    """Settings and scores, where no prefix tells them apart. From the first score on, numbers that vary are logged."""
    settings: list[str] = []
    scores: list[str] = []
    for name in columns:
        varies = sheet.cells[name].nunique() > len(sheet.cells) / 2
        measured = "/" in name or (varies and not column_names.SETTING & set(column_names.words(name)))
        if _is_result(sheet, name) or (scores and measured and _is_numeric(sheet, name)):
            scores.append(name)
        elif not column_names.STEP.fullmatch(name) and not name.startswith("best_"):
            settings.append(name)
    return settings, scores


def _is_result(sheet: Sheet, name: str) -> bool:
    if not column_names.is_score(name) or not _is_numeric(sheet, name):
        return False
    return name != "precision" or not set(sheet.cells[name].astype(str)) & {"16", "32", "16.0", "32.0"}


def _is_numeric(sheet: Sheet, name: str) -> bool:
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


def _spell_none(sheet: Sheet, settings: list[str]) -> None:
    """scikit-learn leaves a cell empty both for None and for a parameter that is not in use. `params` tells."""
    if "params" not in sheet.cells:
        return
    for name in settings:
        is_none = sheet.cells["params"].astype(str).str.contains(f"'{name.removeprefix('param_')}': None", regex=False)
        if is_none.any():
            sheet.cells[name] = as_categories(sheet.cells[name].astype(object).mask(is_none, "None"))


def _unfold(sheet: Sheet, name: str) -> None:
    """W&B's API gives a run's config and its summary as a dictionary each. They are parsed, and never run."""
    records = []
    for line, cell in sheet.cells[name].items():
        try:
            records.append(_flattened(ast.parse(cell or "{}", mode="eval").body, name))
        except (SyntaxError, ValueError, RecursionError):
            raise InputError(f"{sheet.name}, line {line}: {name} is not a dictionary. Export the runs again.") from None
    unfolded = pd.DataFrame(records, sheet.cells.index)
    sheet.cells = sheet.cells.drop(columns=name).assign(**{key: as_categories(unfolded[key]) for key in unfolded})


def _flattened(node: ast.expr, name: str) -> dict[str, str]:
    if not isinstance(node, ast.Dict):
        return {name: _spelt(node)}
    flat: dict[str, str] = {}
    for key, value in zip(node.keys, node.values, strict=True):
        flat |= _flattened(value, f"{name}.{_spelt(key)}") if key else {}
    return flat


def _spelt(node: ast.expr) -> str:
    return str(node.value) if isinstance(node, ast.Constant) else ast.unparse(node)
