"""Running trials as the jobs of a Hydra launcher, such as joblib or submitit."""
