"""The versions of the libraries that a trial ran on, which are stored with its result."""

import sys
from functools import cache

PACKAGE_NAMES = {"mlpcore": "mlp-sweep", "sklearn": "scikit-learn", "PIL": "pillow"}
# What a sweep, a test or a notebook loads for itself. None of it computes a score.
IRRELEVANT = frozenset({
    "IPython", "antlr4", "charset_normalizer", "click", "cloudpickle", "comm", "cycler", "dask", "dateutil", "debugpy",
    "decorator", "distributed", "hydra", "ipykernel", "jedi", "jinja2", "joblib", "jupyter_client", "jupyter_core",
    "kiwisolver", "markupsafe", "matplotlib", "mlpcore", "omegaconf", "optuna", "packaging", "parso", "platformdirs",
    "plotly", "prompt_toolkit", "psutil", "pygments", "pyparsing", "pytest", "rich", "seaborn", "setuptools", "six",
    "threadpoolctl", "tornado", "tqdm", "traitlets", "wcwidth", "xopen", "yaml", "zmq",
})  # fmt: skip


def loaded_versions(libraries: tuple[str, ...] | None) -> dict[str, str]:
    """The versions of Python and of those `libraries` that are loaded. None stands for any that can affect a score."""
    return _read_versions(libraries, len(sys.modules))


@cache
def _read_versions(libraries: tuple[str, ...] | None, n_modules: int) -> dict[str, str]:
    """Ask the loaded modules, since those on disk may have been upgraded. A new `n_modules` refreshes the cache."""
    if libraries is None:
        loaded = {name for name in list(sys.modules) if "." not in name and not name.startswith("_")}
        libraries = tuple(loaded - IRRELEVANT - sys.stdlib_module_names)
    found = {"python": f"{sys.version_info.major}.{sys.version_info.minor}"}
    for name in sorted(libraries):
        version = getattr(sys.modules.get(name), "__dict__", {}).get("__version__")  # loads no lazy module
        if isinstance(version, str):
            # torch's version is a subclass of str, and unpickling it would import torch.
            found[PACKAGE_NAMES.get(name, name)] = str(version)
    return found
