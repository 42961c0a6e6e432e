"""best.skops: a fitted estimator in a format that, unlike a pickle, runs no code of its own when it is loaded."""

import json
import zipfile
from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

from experiments.core import shell
from mlpcore.errors import InputError

FILE_NAME = "best.skops"
FORMAT = 1
# skops asks about these parts of common models. None of them can make the file's content run.
TRUSTED = (
    "functools.partial",  # the function that it calls must be trusted too
    "numpy.dtype",
    "sklearn.calibration._CalibratedClassifier",
    "sklearn.calibration._SigmoidCalibration",
    "sklearn.compose._column_transformer._RemainderColsList",  # a list, in scikit-learn 1.6
    "sklearn.compose._column_transformer.make_column_selector",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.gaussian_process._gpc._BinaryGaussianProcessClassifierLaplace",
    *(f"sklearn.gaussian_process.kernels.{name}" for name in ("ConstantKernel", "Product", "RBF", "Sum", "Matern")),
    *(f"sklearn.feature_selection._univariate_selection.{name}" for name in ("chi2", "f_classif", "f_regression")),
    *(f"sklearn.metrics._dist_metrics.{name}Distance64" for name in ("Euclidean", "Manhattan", "Minkowski")),
    "sklearn.neighbors._ball_tree.BallTree",
    "sklearn.neighbors._kd_tree.KDTree",
    "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
    "sklearn.neural_network._stochastic_optimizers.SGDOptimizer",
    "sklearn.tree._tree.Tree",
    "sklearn.utils.validation.check_array",
)


class SavedEstimator(NamedTuple):
    """A fitted estimator, with what `predict` needs to prepare its rows.

    Attributes:
        estimator: it takes the features that its trials got.
        about: JSON with the `classes`, `image_shape`, `n_features` and `origin`, as a saved network has them.
    """

    estimator: Any
    about: dict[str, Any]

    def to_bytes(self) -> bytes:
        import skops.io  # slow to import

        content = {"format": FORMAT, "estimator": self.estimator, "about": json.dumps(self.about)}
        return bytes(skops.io.dumps(content, compression=zipfile.ZIP_DEFLATED))

    @staticmethod
    def unimportable(content: bytes) -> list[str]:
        """The lambdas, local definitions and parts of a script that a file names. No other process can find them."""
        import skops.io  # slow to import

        names = skops.io.get_untrusted_types(data=content)
        return [name for name in names if name.startswith("__main__.") or "<" in name]

    @classmethod
    def load(cls, path: Path, trusted: Collection[str] = ()) -> "SavedEstimator":
        """Open the file. It is refused if it names any class or function beyond the usual ones and `trusted`."""
        import skops.io  # slow to import

        try:
            named = skops.io.get_untrusted_types(file=path)
            unknown = [name for name in named if name not in (*TRUSTED, *trusted)]
            content = {} if unknown else skops.io.load(path, trusted=named)
            if not unknown and content["format"] <= FORMAT:
                return cls(content["estimator"], json.loads(content["about"]))
        except (ImportError, AttributeError) as error:
            raise InputError(
                f"{path} needs code that cannot be imported: {error}.\n"
                "Put its module on PYTHONPATH. A lambda, or a class from a script or a notebook, must move to a module."
            ) from None
        except Exception:  # a damaged file can raise anything
            raise InputError(
                f"{path} is damaged, or is not a model that a sweep saved with this scikit-learn. Run the sweep again."
            ) from None
        if unknown:
            raise InputError(
                f"{path} would run code that is not known to be safe, so it was not loaded.\n"
                f"If you trust the file and that code, add: {shell.join(['--trust', ','.join(unknown)])}"
            )
        raise InputError(f"{path} was saved by a newer release. Upgrade mlp-sweep to open it.")
