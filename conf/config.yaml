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
    app_name: python -m experiments.sweep
    template: |
      Train every configuration on many seeds, and say which differences are real.

        python -m experiments.sweep hidden=100                        one configuration
        python -m experiments.sweep -m lr=0.2,0.004 act=sigmoid,tanh  a grid; 'hidden=range(10,50,10)' works too
        python -m experiments.sweep -m search=tpe 'lr=tag(log,interval(0.001,2))'
      ${keys_help:}

      --cfg job shows the resolved keys, and --hydra-help lists Hydra's own flags.
