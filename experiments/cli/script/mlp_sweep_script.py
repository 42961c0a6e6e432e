"""The entry point of the `mlp-sweep` command.

It is installed at the top level, so that a user's own package named `experiments` cannot hide it.
"""

from hydra_plugins.mlp_sweep import import_ours


def main() -> None:
    import_ours()
    from experiments.cli.dispatch import run_script  # only now does this name mean our package

    run_script()
