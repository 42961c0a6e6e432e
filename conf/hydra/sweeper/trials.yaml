_target_: hydra_plugins.mlp_sweep.sweepers.TrialSweeper
params: null
