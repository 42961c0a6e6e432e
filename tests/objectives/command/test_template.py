import argparse

import pytest

from experiments.objectives.command.argparse_options import declared_options
from experiments.objectives.command.template import Template
from mlpcore.errors import InputError

PARSER = """
parser.add_argument("-b", "--batch-size", type=int)
parser.add_argument("--shift", type=float)
parser.add_argument("--augment", action="store_true")
parser.add_argument("--norm", action=argparse.BooleanOptionalAction)
parser.add_argument("--bias", type=bool)
parser.add_argument("--widths", type=int, nargs="+")
parser.add_argument("--seed", type=int)
"""


@pytest.mark.parametrize("switch", [True, False])
def test_argparse_reads_back_the_values_that_were_given(switch):
    exec(PARSER, {"parser": (parser := argparse.ArgumentParser()), "argparse": argparse})
    values = {"batch_size": 8, "shift": -1e-5, "augment": switch, "norm": switch, "bias": switch, "widths": [4, 2]}
    template = Template(("train",), list(values), declared_options([PARSER]))
    assert vars(parser.parse_args(template.filled(values | {"seed": 3})[1:])) == values | {"seed": 3}


def test_only_a_keys_name_in_braces_is_a_placeholder():
    words = ("awk", "BEGIN {print}", "${lr}", "{{lr}}", '{"a":1}', "{params.name}/{lr}")
    (template := Template(words, ["lr", "name"])).check()
    filled = template.filled({"lr": 0.5, "name": "{lr}", "seed": 0})
    assert filled == ["awk", "BEGIN {print}", "${lr}", "{lr}", '{"a":1}', "{lr}/0.5"]


def test_the_option_of_a_key_that_does_not_apply_is_left_out():
    assert Template(("t", "-m", "{a}", "--b={b}", "-c", "{c}"), "abc").filled({"c": 1}) == ["t", "-c", "1"]
    with pytest.raises(InputError, match="when switches off a"):
        Template(("t", "{a}", "{c}"), "ac").filled({"c": 1})
