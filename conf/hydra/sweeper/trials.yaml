_target_: hydra_plugins.mlp_sweep.TrialSweeper
params: null
