"""Choose between two families of scikit-learn models on a table, and predict with the winner.

python examples/table.py
"""

from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from experiments import run_sweep

table = load_breast_cancer(as_frame=True).frame  # or pd.read_csv("yours.csv")
pipeline = Pipeline([("scale", StandardScaler()), ("model", None)])
grids = [
    {"model": [LogisticRegression()], "model__C": [0.001, 0.1, 10]},
    {"model": [DecisionTreeClassifier()], "model__max_depth": [2, 5]},
]

sweep = run_sweep(grids, objective=pipeline, data=table, label="target", metric="auc", folds=5, name="table")
print(sweep)
print("The best parameters:", sweep.best_params)
new_rows = table.drop(columns="target").tail(3)
print("Its answers for three rows:", sweep.estimator.predict(new_rows))
