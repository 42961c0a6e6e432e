"""Search five keys against a deadline, then load the winner's checkpoint and score it again. It needs PyTorch.

python examples/pytorch/search.py function
python examples/pytorch/search.py script --max-time 5m
"""

import argparse
import sys
from pathlib import Path

import torch
from digits import network, validate

from experiments import run_sweep

HERE = Path(__file__).parent
SPACE = {
    "lr": "tag(log,interval(0.0001,0.1))",
    "weight_decay": "tag(log,interval(0.0001,1.0))",
    "dropout": "interval(0.0,0.6)",
    "width": [16, 64, 256],
    "depth": [1, 2, 3],
}
OPTIONS = "--lr {lr} --weight-decay {weight_decay} --dropout {dropout} --width {width} --depth {depth} --seed {seed}"
FORMS = {
    "function": {"objective": f"{HERE / 'train_function.py'}:train"},
    "script": {"command": [sys.executable, HERE / "train_script.py", *OPTIONS.split(), "--out", "{trial_dir}"]},
}

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("form", choices=FORMS)
parser.add_argument("--max-time", default="60s")
args = parser.parse_args()

sweep = run_sweep(SPACE, search="bayes", metric="val_loss", minimize=True, max_time=args.max_time, **FORMS[args.form])
print(sweep)

best = sweep.best_params
model = network(best["width"], best["depth"])
model.load_state_dict(torch.load(sweep.best_dir / "checkpoint.pt")["model"])
recorded = sweep.trials.loc[sweep.trials["dir"] == str(sweep.best_dir), "val_loss"].max()
print(f"The winner's best seed had val_loss {recorded:.6f}. Its checkpoint gives {validate(model)['val_loss']:.6f}.")
