"""The main module of a process that a trial spawns. It holds what the user's script or notebook gave the worker.

multiprocessing would run the script itself again. A notebook has none, and a script may start its sweep again.
"""

import os
import sys
from importlib.machinery import ModuleSpec

import joblib

TRAINER_VARIABLE = "MLP_SWEEP_TRAINER_FILE"


def use_in_children(trainer_file: str) -> None:
    """Make the processes that this worker spawns load the trainer before they run anything."""
    os.environ[TRAINER_VARIABLE] = trainer_file
    sys.modules["__main__"].__spec__ = ModuleSpec(__name__, None)


if __name__ == "__mp_main__" and TRAINER_VARIABLE in os.environ:
    joblib.load(os.environ[TRAINER_VARIABLE], mmap_mode="r")  # this fills __main__, which our globals then replace
    globals().update({name: value for name, value in vars(sys.modules["__main__"]).items() if name[:2] != "__"})
