"""The versions of the libraries behind a result, as the process that ran it has them."""

import sys
from functools import cache

NAMES = {"mlpcore": "mlp-sweep", "sklearn": "scikit-learn", "PIL": "pillow"}
# What a sweep, a test or a notebook loads for itself. None of it computes a score.
PLUMBING = frozenset({
    "IPython", "antlr4", "charset_normalizer", "click", "cloudpickle", "comm", "cycler", "dask", "dateutil", "debugpy",
    "decorator", "distributed", "hydra", "ipykernel", "jedi", "jinja2", "joblib", "jupyter_client", "jupyter_core",
    "kiwisolver", "markupsafe", "matplotlib", "mlpcore", "omegaconf", "optuna", "packaging", "parso", "platformdirs",
    "plotly", "prompt_toolkit", "psutil", "pygments", "pyparsing", "pytest", "rich", "seaborn", "setuptools", "six",
    "threadpoolctl", "tornado", "tqdm", "traitlets", "wcwidth", "xopen", "yaml", "zmq",
})  # fmt: skip


def versions(libraries: tuple[str, ...] | None) -> dict[str, str]:
    """Of Python, and of those `libraries` that are loaded. None stands for any that a user's code may have used."""
    return _versions(libraries, len(sys.modules))


@cache
def _versions(libraries: tuple[str, ...] | None, n_modules: int) -> dict[str, str]:
    """It asks the modules, since what is on the disk may have been upgraded after they were loaded."""
    if libraries is None:
        loaded = {name for name in list(sys.modules) if "." not in name and not name.startswith("_")}
        libraries = tuple(loaded - PLUMBING - sys.stdlib_module_names)
    found = {"python": f"{sys.version_info.major}.{sys.version_info.minor}"}
    for name in sorted(libraries):
        version = getattr(sys.modules.get(name), "__dict__", {}).get("__version__")  # this wakes no lazy module
        if isinstance(version, str):
            found[NAMES.get(name, name)] = str(version)  # torch's is a subclass, which would bring torch along
    return found
