import runpy
import sys

import pandas as pd

SCRIPT = """
import hydra

@hydra.main(config_path=".", config_name="config", version_base=None)
def main(cfg):
    for step in range(1, 5):
        yield step * cfg.optim.lr + cfg.seed % 3 / 100

main()
"""
CONFIG = """
defaults: [_self_, {override hydra/job_logging: none}, {override hydra/hydra_logging: none}]
seed: 0
optim: {lr: 1}
hydra: {sweeper: {report: false, name: a, seeds: 1}}
"""


def test_an_app_is_pruned_and_bayes_learns_from_its_earlier_trials(in_hydra, write, monkeypatch):
    def search(*words):
        monkeypatch.setattr(sys, "argv", ["train.py", "-m", "hydra/sweeper=mlp_sweep", *words])
        runpy.run_path("train.py", run_name="__main__")
        return pd.read_csv("results/a/trials.csv")

    write("train.py", SCRIPT)
    write("config.yaml", CONFIG)
    first = search("optim.lr=interval(0.0,1.0)", "hydra.sweeper={search:random,budget:7,prune:true}")
    assert "pruned" in set(first["status"])
    wider = search("optim.lr=interval(0.0,2.0)", "hydra.sweeper={search:bayes,compute:5}")
    assert (wider["stage"] == "earlier").sum() == (first["status"] == "ok").sum()
    assert wider.query("stage == 'confirm'")["optim.lr"].min() > 1
