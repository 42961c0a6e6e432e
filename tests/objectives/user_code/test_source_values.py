"""What a file computes or finds for itself is part of a trial."""

import pytest

from experiments.hydra.composition import new_loader
from experiments.hydra.planning import plan_sweep


@pytest.fixture
def trial(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def trial(source, *words):
        (tmp_path / "train.py").write_text(f"import json, os, sys\nfrom pathlib import Path\n{source}")
        objective, plan = plan_sweep(new_loader(), ["objective=train.py:main", *words], "")[:2]
        objective.prepare(plan)
        return objective.trials(next(iter(plan.configurations)), [0])[0]

    return trial


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("def main(epochs=CONFIG['epochs']): pass", []),
        ("EPOCHS = 7\nEPOCHS = CONFIG['epochs']\ndef main(*, epochs=EPOCHS): pass", []),
        ("def main(config=CONFIG): pass", []),
        ("from functools import partial\nmain = partial(lambda epochs: 0, epochs=CONFIG['epochs'])", []),
        ("from sklearn.svm import SVC\nmain = SVC(C=CONFIG['epochs'])", ["data=iris"]),
    ],
)
def test_a_default_that_is_read_from_a_file_counts(trial, tmp_path, source, words):
    digests = []
    for epochs in (1, 50, 1):
        (tmp_path / "config.json").write_text(f'{{"epochs": {epochs}}}')
        digests.append(trial(f"CONFIG = json.loads(Path('config.json').read_text())\n{source}", *words).digest)
    assert digests[0] != digests[1]
    assert digests[0] == digests[2]


def test_defaults_that_the_source_fixes_add_nothing_to_a_trial(trial):
    found = trial("N = 3\ndef main(a=-1, b=[8, 2 * 4], c=N, d=json.loads, e=Path('x'), f=float('inf')): pass")
    assert found.parameters == {}
    assert list(found.objective) == ["(code)"]
    estimator = trial("from sklearn.svm import SVC\nmain = SVC(C=2)", "data=iris")
    assert "(defaults)" not in estimator.objective


@pytest.mark.parametrize(
    "source",
    [
        "sys.path.insert(0, ''.join(['l', 'ib']).lower())\ndef main():\n    import far_helper",
        "def main():\n    here = Path(__file__).parent\n    sys.path.append(str(here / 'lib'))\n    import far_helper",
    ],
)
def test_a_module_in_a_folder_that_the_file_adds_to_the_path_counts(trial, tmp_path, source):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/far_helper.py").write_text("VALUE = 1")
    before = trial(source).digest
    (tmp_path / "lib/far_helper.py").write_text("VALUE = 2")
    assert trial(source).digest != before
