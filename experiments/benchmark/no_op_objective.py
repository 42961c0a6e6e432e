"""An objective that does no work, to measure the overhead of a trial. Run as a script, it is swept by Optuna."""

import sys


def nothing(x: int, seed: int = 0) -> float:
    return x + seed / 100


def with_optuna(n_trials: int) -> None:
    import optuna  # an optional extra, and its import must not count towards our own overhead

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(storage="sqlite:///optuna.db", sampler=optuna.samplers.RandomSampler(0))
    study.optimize(lambda trial: nothing(trial.suggest_int("x", 1, 100)), n_trials)


if __name__ == "__main__":
    with_optuna(int(sys.argv[1]))
