"""A saved network as the function that evaluation and `predict` take of any model."""

from experiments.objectives.supervised.column_importance import Predict
from mlpcore.arrays import Array
from mlpcore.model import Model


def predictor(model: Model) -> Predict:
    """The function from raw rows to the network's predictions and probabilities."""

    def predict(raw: Array) -> tuple[Array, Array]:
        outputs = model.outputs(raw)
        return model.predictions(outputs), model.probabilities(outputs)

    return predict
