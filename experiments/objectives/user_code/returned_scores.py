"""Turning what a user's code returns or yields into a result: scores, a learning curve and short texts."""

import math
import re
import time
from collections.abc import Callable, Collection, Generator, Iterator, Mapping, Sequence
from typing import Any

from experiments.core.trial import Result, StopRule
from experiments.objectives.user_code.parameters import OUR_COLUMNS

RENAMED = "_returned"  # is added to a name that would clash with another column
TUPLE_NAMES = "tuple_names"  # the entry of a result's details that has the names which a tuple was given
MAX_TEXT = 200  # characters; a longer text is left out

Scores = dict[str, float]


def result_of(
    call: Callable[[], Any],
    keys: Collection[str],
    stop_rule: StopRule | None = None,
    names: Sequence[str] = (),
    on_step: Callable[[Scores], None] = lambda _: None,
) -> Result:
    """Time a call that gives a number, a tuple, a dict, or a generator of those.

    Args:
        call: runs the user's code.
        keys: the other columns of the trial, which a returned name must not clash with.
        stop_rule: may stop a generator early. It is then closed, so that its `finally` runs.
        names: for the numbers of a tuple.
        on_step: gets the scores of each step of a generator.

    Returns:
        The last number under each name as its scores, and the last short text under each in `details["texts"]`.

    Example:
        >>> result = result_of(lambda: iter([{"eval": {"loss": 0.9}}, {"eval": {"loss": 0.4}, "note": "ok"}]), [])
        >>> result.scores, result.curve, result.details
        ({'eval.loss': 0.4}, {'epoch': [1, 2], 'eval.loss': [0.9, 0.4]}, {'texts': {'note': 'ok'}})
    """
    began = time.perf_counter()
    returned = call()
    texts: dict[str, str] = {}
    steps: list[Scores] = []
    details: dict[str, Any] = {}

    def scores_in(value: Any) -> Scores:
        if isinstance(value, tuple) and hasattr(value, "_asdict"):
            value = value._asdict()
        elif isinstance(value, tuple | list) and value and None not in map(_as_number, value):
            details[TUPLE_NAMES] = tuple_names(names, len(value))
            value = dict(zip(details[TUPLE_NAMES], value, strict=True))
        return _scores(value, keys, texts)

    if isinstance(returned, Iterator):
        generator = returned
        try:
            while not (stop_rule and _lags(steps, stop_rule)):
                if step := scores_in(next(generator)):
                    steps.append(step)
                    on_step(step)
            return Result(curve=_curve(steps), seconds=time.perf_counter() - began, pruned=True)
        except StopIteration as stop:
            returned = stop.value
        finally:
            if isinstance(generator, Generator):
                generator.close()
    final = {} if steps and returned is None else scores_in(returned)
    if not final and not steps:
        raise _no_number(returned)
    latest = {name: value for step in steps for name, value in step.items()}
    diverged = not any(map(math.isfinite, (final or steps[-1]).values()))
    details |= {"texts": texts} if texts else {}
    return Result({} if diverged else latest | final, _curve(steps), details, seconds=time.perf_counter() - began)


def tuple_names(given: Sequence[str], length: int) -> list[str]:
    """A tuple's numbers take the `given` names in order. The rest are named by their place, counted from 1.

    >>> tuple_names(["acc"], 3), tuple_names(["score_2"], 2)
    (['acc', 'score_2', 'score_3'], ['score_1', 'score_2'])
    """
    if any(re.fullmatch(r"score_\d+", name) for name in given):
        given = []
    return [*given[:length], *(f"score_{place + 1}" for place in range(len(given), length))]


def _lags(steps: list[Scores], rule: StopRule) -> bool:
    return bool(steps) and rule.metric in steps[-1] and rule.stops(step.get(rule.metric, math.nan) for step in steps)


def _curve(steps: list[Scores]) -> dict[str, list[float]]:
    if not steps:
        return {}
    names = dict.fromkeys(name for step in steps for name in step)
    epochs: list[float] = list(range(1, len(steps) + 1))
    return {"epoch": epochs} | {name: [step.get(name, math.nan) for step in steps] for name in names}


def _scores(returned: Any, keys: Collection[str], texts: dict[str, str]) -> Scores:
    """The numbers in one returned value. Short text goes to `texts`, None as empty text. All else is left out."""
    if not isinstance(returned, Mapping):
        if (number := _as_number(returned)) is None:
            raise _no_number(returned)
        returned = {"score": number}
    scores = {}
    for name, value in _flattened(returned):
        column = f"{name}{RENAMED}" if name in OUR_COLUMNS or name in keys else name
        if value is None:
            texts[column] = ""
        elif isinstance(value, str):
            if len(value) <= MAX_TEXT:
                texts[column] = str(value)
        elif (number := _as_number(value)) is not None:
            scores[column] = number
    return scores


def _no_number(returned: Any) -> TypeError:
    return TypeError(f"an objective must give a number or a dict with numbers, and it gave {returned!r:.60}")


def _flattened(values: Mapping[Any, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in values.items():
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value


def _as_number(value: Any) -> float | None:
    if isinstance(value, str | bytes):
        return None
    try:
        return float(value.item() if hasattr(value, "item") else value)
    except (TypeError, ValueError, RuntimeError):
        return None
