"""Compare three methods on three data sets. Each is tuned on validation rows, and reported on test rows.

python examples/benchmark.py
"""

from sklearn import datasets
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from experiments import run_sweep


def evaluate(method, dataset, smoothing, seed):
    """Fit one method on the split that the seed draws. More `smoothing` gives each method a simpler model."""
    rows, labels = getattr(datasets, f"load_{dataset}")(return_X_y=True)
    train_x, rest_x, train_y, rest_y = train_test_split(rows, labels, test_size=0.5, stratify=labels, random_state=seed)
    val_x, test_x, val_y, test_y = train_test_split(rest_x, rest_y, test_size=0.5, stratify=rest_y, random_state=seed)
    models = {
        "linear": LogisticRegression(C=1 / smoothing),
        "neighbours": KNeighborsClassifier(n_neighbors=smoothing),
        "tree": DecisionTreeClassifier(min_samples_leaf=smoothing, random_state=seed),
    }
    model = make_pipeline(StandardScaler(), models[method]).fit(train_x, train_y)
    return {"val_acc": model.score(val_x, val_y), "test_acc": model.score(test_x, test_y)}


grid = {"method": ["linear", "neighbours", "tree"], "dataset": ["iris", "wine", "breast_cancer"], "smoothing": [1, 9]}
sweep = run_sweep(grid, objective=evaluate, compare="method", across="dataset", metric="val_acc", name="benchmark")
print(sweep)
print("The table for a paper is", sweep.folder / "methods.tex")
