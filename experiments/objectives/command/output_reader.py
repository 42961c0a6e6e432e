"""Turning a program's output into the steps of a learning curve, as it is printed."""

import math
import re
from collections import Counter, deque
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from experiments.importers.column_names import STEP, is_score
from experiments.objectives.command.printed_numbers import NumberFinder, Numbers, in_json

LAST_LINES = 8  # are kept for messages
MAX_LINE = 100_000  # characters; only the end of a longer line is read
MAX_NAMES = 200  # are taken from the output, besides the wanted ones
ESCAPES = re.compile(r"\x1b\[[\d;?]*[A-Za-z]|[\x00-\x08]")
CURSOR_UP = "\x1b[A"  # tqdm ends a nested bar with one for each bar above it
TQDM = re.compile(r"(?<![\d.])([\d.]+)[\w/.]{0,20} \[\d+:\d\d[^\]]*\]")  # such as 3/10 [00:01<00:02, loss=0.3]
KERAS = re.compile(r"\s*\d+/\w+ (\[[=>.]+\]|━|\d+s )")
EPOCH = re.compile(r"epoch\W{0,3}(\d+)", re.IGNORECASE)


class _Bar(NamedTuple):
    """How far one of tqdm's bars has got."""

    done: float
    epoch: list[str]


class OutputReader:
    r"""A step is a JSON object, a line that holds the metric, or the last state of a progress bar that holds it.

    Args:
        metric: None stands for any name that is like a score's.
        others: further names that the sweep needs.
        settings: names to leave out, since programs often print their arguments.

    Attributes:
        steps: those so far. A score from a line of its own joins the step that it was printed with.
        final: the scores that came after the last step, and belong to none.
        counts: how often each name was printed.
        last_lines: the end of the output.

    Example:
        >>> reader = OutputReader("val_loss")
        >>> list(reader.read(["loss=9\rloss=2\nval_loss: 0.", "5\n"]))
        [{'loss': 2.0, 'val_loss': 0.5}]
    """

    def __init__(self, metric: str | None, others: Collection[str] = (), settings: Collection[str] = ()) -> None:
        self.metric = metric
        self.wanted = {metric, *others} if metric else set(others)
        self.settings = settings
        self.finder = NumberFinder(self.wanted)
        self.steps: list[Numbers] = []
        self.final: Numbers = {}
        self.counts: Counter[str] = Counter()
        self.last_lines: deque[str] = deque(maxlen=LAST_LINES)
        self._spellings: set[str] = set()  # the printed names that were taken for the metric
        self._early: Numbers = {}  # scores that are printed before their step
        self._early_names: set[str] = set()
        self._bars: dict[int, _Bar] = {}  # by depth
        self._states: list[Numbers] = []  # of the line that holds the metric, while it may still be redrawn
        self._depth: int | None = None  # of that line, if it is a bar of tqdm's
        self._first_line: list[Numbers] = []  # the states of the first step's line
        self._in_full: Numbers = {}  # the last step, unless it came from a bar, which rounds

    @property
    def has_metric(self) -> bool:
        """False too if the metric is `loss`, and both "train loss" and "val loss" were printed."""
        if self.metric is None:
            return bool(self.steps)
        return self.metric in self.counts or len(self._spellings) == 1

    def read(self, chunks: Iterable[str]) -> Iterator[Numbers]:
        """Yield each step as soon as it is known."""
        rest = ""
        for chunk in chunks:
            *parts, rest = re.split(r"([\r\n])", rest + chunk)
            rest = rest[-MAX_LINE:]
            for line, end in zip(parts[::2], parts[1::2], strict=True):
                yield from self._line(line, is_redrawn=end == "\r")
        yield from self._line(rest, is_redrawn=False)
        yield from self._end_step()
        if len(self.steps) == 1 and len(self._first_line) > 1:  # one bar ran over all the epochs
            self.steps[:0] = self._first_line[:-1]
        if self.steps:
            once = [name for name in self.final if self.counts[name] == 1]
            self.final = {name: self.steps[-1].pop(name) for name in once} | self._early

    def _line(self, raw: str, is_redrawn: bool) -> Iterator[Numbers]:
        line = ESCAPES.sub("", raw).strip()
        if line:
            self.last_lines.append(line)
        if bar := TQDM.search(line):
            yield from self._bar(line[: bar.end()], bar[1], raw.count(CURSOR_UP))
            line = line[bar.end() :].strip()  # what was printed while the bar was shown
        from_json = in_json(line)
        numbers = self._named(self.finder.in_text(line) if from_json is None else from_json)
        if self._holds_metric(numbers) or (numbers and from_json):
            if self._depth is not None and not self._holds_metric(numbers):
                yield from self._end_step()
            if self._depth is not None or KERAS.match(line):  # those states are no steps
                self._states, self._depth = [], None
            self._add_state(numbers)
        else:
            self._add_scores(numbers)
        if not is_redrawn and self._depth is None:
            yield from self._end_step()

    def _bar(self, text: str, count: str, depth: int) -> Iterator[Numbers]:
        """A bar ends when the next begins. A newline does not tell, since tqdm prints one to reach a nested bar."""
        bar = _Bar(self.finder.in_text(f"n={count}").get("n", 0), EPOCH.findall(text))
        before, self._bars[depth] = self._bars.get(depth, bar), bar
        if depth == self._depth and (bar.done < before.done or bar.epoch != before.epoch):
            yield from self._end_step()
        numbers = self._named(self.finder.in_text(text))
        if not self._holds_metric(numbers):
            self._add_scores(numbers)
        elif bar.done or not self.steps:  # Lightning's new bar still shows the last epoch's scores
            self._depth = depth
            self._add_state(numbers)

    def _named(self, printed: Numbers) -> Numbers:
        """The numbers under their columns' names. "test acc" also stands for the metric `acc`, if nothing else does."""
        numbers = {}
        for spelling, value in printed.items():
            name = spelling if spelling in self.wanted else spelling.replace(" ", "_")
            is_noise = name in self.settings or STEP.fullmatch(name)
            if name in self.wanted or (not is_noise and (name in self.counts or len(self.counts) < MAX_NAMES)):
                numbers[name] = value
                self.counts[name] += 1
        if self.metric and self.metric not in self.counts:
            for spelling in (name for name in printed if name.endswith(f" {self.metric}")):
                self._spellings.add(spelling)
                numbers[self.metric] = printed[spelling]
        return numbers

    def _holds_metric(self, numbers: Numbers) -> bool:
        return self.metric in numbers if self.metric else any(map(is_score, numbers))

    def _add_state(self, numbers: Numbers) -> None:
        if self.steps:  # only the first line's earlier states can be needed
            self._states.clear()
        if self._states[-1:] != [numbers]:
            self._states.append(numbers)

    def _add_scores(self, numbers: Numbers) -> None:
        """A score that was first printed before the first step goes with the step after it. Any other, before it."""
        for name, value in numbers.items():
            if name in self.wanted or is_score(name):
                if not self.steps:
                    self._early_names.add(name)
                if name in self._early_names:
                    self._early[name] = value
                else:
                    self.steps[-1][name] = self.final[name] = value

    def _end_step(self) -> Iterator[Numbers]:
        states, is_bar = self._states, self._depth is not None
        self._states, self._depth = [], None
        if not states or (is_bar and self._repeats_last_line(states[-1])):
            return
        self._first_line = self._first_line or states
        self.steps.append(self._early | states[-1])
        self._early, self.final, self._in_full = {}, {}, {} if is_bar else states[-1]
        yield self.steps[-1]

    def _repeats_last_line(self, shown: Numbers) -> bool:
        shared = shown.keys() & self._in_full.keys()
        return bool(shared) and all(math.isclose(shown[name], self._in_full[name], rel_tol=0.01) for name in shared)
