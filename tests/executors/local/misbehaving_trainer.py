"""A trainer that misbehaves. It has a file of its own so that a worker imports little."""

import os
import subprocess
import sys
import time

from experiments.core.trainer import Trainer
from experiments.core.trial import FinishedTrial, Result


class MisbehavingTrainer(Trainer):
    def run(self, trial, context):
        if trial.parameters["does"] == "close its pipes":
            os.closerange(3, 100)
            time.sleep(1000)
        child = subprocess.Popen([sys.executable, "-S", "-c", "import time; time.sleep(1000)"])
        return FinishedTrial(trial, Result({"pid": os.getpid(), "child": child.pid}))
