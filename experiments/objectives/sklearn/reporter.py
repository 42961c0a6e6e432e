"""What a scikit-learn estimator adds to a report: the advice on a user's code, and that on the data."""

from experiments.objectives.reporter import Reporter
from experiments.objectives.supervised.advisor import SupervisedAdvisor
from experiments.objectives.user_code.reporter import UserCodeAdvisor


class EstimatorAdvisor(UserCodeAdvisor, SupervisedAdvisor):
    how_to_vary = "With folds=5, each seed has rows of its own."


class EstimatorReporter(Reporter):
    advisor = EstimatorAdvisor
