"""Objectives with a known best: x=0.7, y=0.2 and kind=b."""

from random import Random

SQUARE = {"x": "interval(0.0,1.0)", "y": "interval(0.0,1.0)"}


def truth(x, y=0.2, kind="b"):
    return 1 - (x - 0.7) ** 2 - (y - 0.2) ** 2 - 0.3 * (kind != "b")


def noisy(x, seed, y=0.2, kind="b"):
    return truth(x, y, kind) + Random(f"{x} {y} {kind} {seed}").gauss(0, 0.03)


def exact(x, seed, y=0.2, kind="b"):
    return truth(x, y, kind)


def learning(x, seed, y=0.2):
    """The first step already ranks the configurations as the tenth does."""
    for step in range(1, 11):
        yield truth(x, y) * (1 - 0.5**step) + Random(f"{x} {y} {seed} {step}").gauss(0, 0.002)


def slow_starter(x, seed, y=0.2):
    """The better it ends, the worse it starts."""
    yield from [-truth(x, y)] * 9
    yield truth(x, y)
