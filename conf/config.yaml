# The keys and their defaults are declared in mlpcore/spec.py and experiments/core/options.py.
# `python -m experiments.sweep --help` lists them, and `--cfg job` shows their values.
defaults:
  - optional keys: shown
  - _self_
  - recipe: null
  - study: null
  - override hydra/sweeper: trials
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

hydra:
  # A sweep writes its own folder, so Hydra needs none. The stock sweeper insists on one.
  output_subdir: null
  run:
    dir: .
  sweep:
    dir: ${oc.select:results,results}/.hydra
    subdir: .
  help:
    app_name: mlp-sweep
    template: ${manual:}
