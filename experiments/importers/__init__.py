"""Reading the tables of runs that other tools export, such as Optuna, MLflow and W&B."""
