# The keys and their defaults are declared in mlpcore/spec.py and experiments/core/run_keys.py.
# `mlp-sweep --help` lists them, and `--cfg job` shows their values.
defaults:
  - optional mlp_sweep_keys: all
  - _self_
  - recipe: null
  - study: null
  - override hydra/sweeper: trials
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

hydra:
  # A sweep writes its own folder, so Hydra needs one only for the jobs that it launches.
  output_subdir: null
  job:
    name: sweep
  run:
    dir: .
  sweep:
    dir: ${results}/.hydra/${now:%Y-%m-%d_%H-%M-%S}
    subdir: ${oc.select:hydra.job.num,0}  # a job's number is not set until it runs
