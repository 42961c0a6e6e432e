"""Turning the errors of Hydra, OmegaConf and YAML into short ones of our own."""

import yaml
from hydra.errors import HydraException
from omegaconf.errors import OmegaConfBaseException

from mlpcore.errors import InputError

CONFIG_ERRORS = (HydraException, OmegaConfBaseException, yaml.YAMLError)
MAX_LINES = 4


def as_input_error(error: BaseException) -> InputError:
    """The first few distinct lines of the error and of its cause."""
    lines = [line.strip() for line in f"{error}\n{error.__cause__ or ''}".splitlines() if line.strip()]
    return InputError("\n".join(list(dict.fromkeys(lines))[:MAX_LINES]))
