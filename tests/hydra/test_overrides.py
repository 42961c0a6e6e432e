"""Questions and columns' names that Hydra's grammar would take for something else."""

import shlex

import pytest

from experiments.hydra.composition import new_loader
from experiments.hydra.overrides import quote_text_values
from experiments.hydra.planning import plan_sweep
from mlpcore.errors import InputError
from tests.helpers import customers


def options(*arguments):
    return plan_sweep(new_loader(), list(arguments), "").plan.options


@pytest.mark.parametrize(
    "text", ["Is ${price} better?", '"Big" or small?', '"Big" or "small"', "'Tis ${", "choice(s) of rate", "NULL"]
)
def test_text_stays_as_it_was_typed(text, sweep):
    assert options(quote_text_values(f"question={text}")).question == text
    from_python = sweep(data=customers(60).rename(columns={"churn": text}), label=text, seeds=1)
    assert from_python.best.origin["table"]["label"] == text


def test_quotes_round_the_whole_and_known_keys_keep_their_meaning():
    assert options(quote_text_values('question="Is ${epochs} worth ${price}?"')).question == "Is 1 worth ${price}?"
    assert options(quote_text_values("label=null")).label is None


def test_a_label_called_null_is_offered_in_a_form_that_works(read):
    with pytest.raises(InputError) as error:
        read(customers(60).rename(columns={"churn": "null", "plan": "class"}).to_csv(index=False), None)
    offer = shlex.split(str(error.value).rpartition(", ")[2])[0]
    assert options(quote_text_values(offer)).label == "null"
