"""The claims of the two articles, each with the checks that decide it. The verdicts are computed from the runs."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from experiments.articles.evidence import Check, Evidence, Outcome, above, beats, below, like, mean
from mlpcore.arrays import Array

ACCURACY, LEAD = "% test accuracy", "points ahead"
Test = Callable[[Evidence], Outcome]


class Claim(NamedTuple):
    """One thing that an article says.

    Attributes:
        id: the article's number and a letter, such as "1a".
        claim: the claim in words.
        article: the figure that the article reports, if any.
        test: checks the claim against the runs.
    """

    id: str
    claim: str
    article: str
    test: Test


CLAIMS: list[Claim] = []


def claim(id: str, words: str, article: str = "") -> Callable[[Test], None]:
    """A decorator that adds a test to `CLAIMS`."""
    return lambda test: CLAIMS.append(Claim(id, words, article, test))


@claim("1a", "Sigmoid at rate 0.2 with 20 nodes reaches 91.5%", "91.5")
def _(scores: Evidence) -> Outcome:
    runs = scores("program_sigmoid")
    checks = [like("the program's set-up", runs, 91.5), below("the shortfall", 91.5 - runs, 3)]
    return Outcome(runs, ACCURACY, checks)


@claim("1b", "Tanh at rate 0.004 reaches 78%", "78.0")
def _(scores: Evidence) -> Outcome:
    runs, exact = scores("program_tanh", tanh_grad="twice"), scores("program_tanh", tanh_grad="exact")
    replay = float(scores("replay")[0])
    found = f"the exact replay gets {100 * replay:,.0f} of 10,000 right"
    checks = [Check("the exact replay rounds to 78.0", abs(replay - 78) <= 0.05, found), like("the program", runs, 78)]
    remark = (
        f"The program takes tanh's slope wrongly. With the true slope and nothing else changed, it gives {mean(exact)}."
    )
    return Outcome(runs, ACCURACY, checks, remark)


@claim("1c", "Sigmoid does better than tanh", "91.5 against 78.0")
def _(scores: Evidence) -> Outcome:
    inits = ("alternating", "glorot")
    sigmoid = {init: scores("activation", act="sigmoid", lr=0.2, init=init) for init in inits}
    tanh = {init: scores("activation", act="tanh", lr=0.004, init=init) for init in inits}
    checks = [beats(f"with init={init}, sigmoid beats tanh", sigmoid[init], tanh[init]) for init in sigmoid]
    remark = "The author suspected his own design. The two gaps show how much the starting weights account for."
    return Outcome(sigmoid["alternating"] - tanh["alternating"], LEAD, checks, remark)


@claim("1d", "The best rate and the best starting weights depend on the activation")
def _(scores: Evidence) -> Outcome:
    def runs(act: str, rate: float, init: str = "alternating") -> Array:
        return scores("activation", act=act, lr=rate, init=init)

    tanh_gain = runs("tanh", 0.004, "glorot") - runs("tanh", 0.004)
    sigmoid_gain = runs("sigmoid", 0.2, "glorot") - runs("sigmoid", 0.2)
    checks = [
        beats("for sigmoid, 0.2 beats 0.004", runs("sigmoid", 0.2), runs("sigmoid", 0.004)),
        beats("for tanh, 0.004 beats 0.2", runs("tanh", 0.004), runs("tanh", 0.2)),
        beats("tanh's gain from glorot beats sigmoid's", tanh_gain, sigmoid_gain),
    ]
    return Outcome(runs("tanh", 0.004) - runs("tanh", 0.2), LEAD, checks)


@claim("1e", "Starting weights from U(0, 1) fail")
def _(scores: Evidence) -> Outcome:
    runs = scores("init", init="positive", init_scale=1)
    return Outcome(runs, ACCURACY, [below("accuracy", runs, 20)])


@claim("1f", "U(-1, 1) is far better than U(0, 1)")
def _(scores: Evidence) -> Outcome:
    runs = scores("init", init="uniform", init_scale=1)
    return Outcome(runs, ACCURACY, [above("its lead", runs - scores("init", init="positive", init_scale=1), 20)])


@claim("1g", "Alternating signs beat U(-1, 1)")
def _(scores: Evidence) -> Outcome:
    signs = {scale: scores("init", init="alternating", init_scale=scale) for scale in (1, 0.5)}
    uniform = {scale: scores("init", init="uniform", init_scale=scale) for scale in (1, 0.5)}
    checks = [beats(f"at scale {scale}, alternating beats uniform", signs[scale], uniform[scale]) for scale in signs]
    remark = (
        f"The article halved the scale in the same change, which together moves the score by "
        f"{(signs[0.5] - uniform[1]).mean():+.1f}. Halving alone moves it by {(uniform[0.5] - uniform[1]).mean():+.1f}."
    )
    return Outcome(signs[1] - uniform[1], LEAD, checks, remark)


@claim("1h", "20 hidden nodes is best, and more overfit")
def _(scores: Evidence) -> Outcome:
    test = {n: scores("width", "test_acc", hidden=n, init="alternating") for n in (20, 80, 320)}
    train = {n: scores("width", "train_acc", hidden=n, init="alternating") for n in (20, 80, 320)}
    checks = [
        beats("20 nodes beats 80", test[20], test[80]),
        above("at 320 nodes, training minus test accuracy", train[320] - test[320], 1),
    ]
    remark = (
        f"320 nodes give {mean(test[320])}, and {mean(scores('width', hidden=320, init='glorot'))} with init=glorot."
    )
    return Outcome(test[20] - test[80], LEAD, checks, remark)


@claim("1i", "Too high or too low a rate hurts")
def _(scores: Evidence) -> Outcome:
    by_rate = {rate: scores("rate", lr=rate, schedule="constant") for rate in (0.004, 0.2, 1)}
    checks = [beats(f"0.2 beats {rate}", by_rate[0.2], by_rate[rate]) for rate in (0.004, 1)]
    return Outcome(by_rate[0.2] - by_rate[1], LEAD, checks)


@claim("1j", "A hidden layer improves on none", "91.5 against 85")
def _(scores: Evidence) -> Outcome:
    by_width = {n: [scores("depth", hidden=n, lr=rate) for rate in (0.02, 0.05, 0.1, 0.2)] for n in ("[]", 20, 80)}
    best = {n: max(runs, key=np.mean) for n, runs in by_width.items()}
    checks = [
        beats("at rate 0.2, 20 nodes beats none", by_width[20][-1], by_width["[]"][-1]),
        *(beats(f"each at its best rate, {n} nodes beats none", best[n], best["[]"]) for n in (20, 80)),
    ]
    return Outcome(
        by_width[20][-1] - by_width["[]"][-1], LEAD, checks, "The article's 85 came from a different program."
    )


@claim("1k", "A rate that changes during training would help (a suggestion)")
def _(scores: Evidence) -> Outcome:
    falling, steady = (scores("rate", lr=0.2, schedule=schedule) for schedule in ("linear", "constant"))
    best = max((scores("rate", lr=rate, schedule="constant") for rate in (0.02, 0.1, 0.2, 1)), key=np.mean)
    checks = [
        beats("falling from 0.2 beats staying there", falling, steady),
        beats("falling from 0.2 beats the best constant rate", falling, best),
    ]
    return Outcome(falling - steady, LEAD, checks)


@claim("2a", "ReLU dies: all outputs 0, loss 1.0, accuracy 9.8%", "9.8")
def _(scores: Evidence) -> Outcome:
    runs, loss = (scores("relu", column, act="relu", target="onehot") for column in ("test_acc", "test_loss"))
    silent = Check("the loss is within 0.02 of 1", bool(abs(loss.mean() - 1) < 0.02), f"the loss is {loss.mean():.2f}")
    return Outcome(runs, ACCURACY, [like("ReLU", runs, 9.8), silent])


@claim("2b", "Leaky ReLU learns, slowly, to 87.66%", "87.66")
def _(scores: Evidence) -> Outcome:
    runs = scores("relu", act="leaky_relu", target="onehot")
    early = scores.after_epochs("relu", 3, act="leaky_relu", target="onehot")
    checks = [above("its gain after the third epoch", runs - early, 5), like("leaky ReLU", runs, 87.66)]
    return Outcome(runs, ACCURACY, checks)


@claim("2c", "Sigmoid at 0.1 reaches 90.42%, passes 80% within 5 epochs, and beats both", "90.42")
def _(scores: Evidence) -> Outcome:
    runs = scores("sigmoid")
    checks = [
        above("final accuracy", runs, 90.42),
        above("accuracy after 5 epochs", scores.after_epochs("sigmoid", 5), 80),
        *(
            beats(f"sigmoid beats {act}", runs, scores("relu", act=act, target="onehot"))
            for act in ("relu", "leaky_relu")
        ),
    ]
    remark = f"That is {runs.mean() - 90.42:+.1f} from the article's figure; no experiment here shows why."
    return Outcome(runs, ACCURACY, checks, remark)


@claim("2d", "Sigmoid at 0.0001 barely learns in 3 epochs (10.7% on the training set)", "10.7")
def _(scores: Evidence) -> Outcome:
    runs = scores("slow_sigmoid", "train_acc")
    return Outcome(runs, "% training accuracy", [below("training accuracy", runs, 40), like("that rate", runs, 10.7)])


@claim("2e", "A higher rate makes the ReLU-type networks overflow to NaN")
def _(scores: Evidence) -> Outcome:
    leaky = scores.diverged("high_rates", act="leaky_relu", lr=0.01)
    plain = scores.diverged("high_rates", act="relu")
    checks = [
        Check(
            f"most runs of {what} diverge",
            bool(runs.mean() > 50),
            f"{(runs > 0).sum()} of {len(runs)} runs of {what} diverge",
        )
        for what, runs in (("leaky ReLU at 0.01", leaky), ("ReLU at 0.001 to 1", plain))
    ]
    return Outcome(
        leaky, "% of runs diverged", checks, f"ReLU's accuracy there is {mean(scores('high_rates', act='relu'))}."
    )


@claim("2f", "With one scalar output, ReLU stays near 10% and leaky ReLU near 20%, rising slowly", "10 and 20")
def _(scores: Evidence) -> Outcome:
    plain, leaky = (scores("relu", act=act, target="scalar") for act in ("relu", "leaky_relu"))
    early = scores.after_epochs("relu", 3, act="leaky_relu", target="scalar")
    checks = [
        below("ReLU's final accuracy", plain, 15),
        below("leaky ReLU's accuracy after 3 epochs", early, 30),
        beats("leaky ReLU's last epoch beats its third", leaky, early),
    ]
    return Outcome(leaky, ACCURACY, checks)


@claim("2g", "Ten one-hot outputs beat one scalar output")
def _(scores: Evidence) -> Outcome:
    ten, one = (scores("relu", act="leaky_relu", target=target) for target in ("onehot", "scalar"))
    return Outcome(ten - one, LEAD, [beats("with leaky ReLU, one-hot beats scalar", ten, one)])
