import pytest

from experiments import run_sweep
from experiments.core.run_keys import Options
from experiments.executors.local.gpus import visible_gpus
from mlpcore.errors import InputError

SCRIPT = """
import os, pathlib, time
SEEN = os.environ.get("CUDA_VISIBLE_DEVICES")  # as a library would read it, on import

def train(x, seed):
    here = pathlib.Path(__file__).parent
    (here / f"worker {os.getpid()}").touch()
    while len(list(here.glob("worker *"))) < 2:
        time.sleep(0.02)
    return {"score": x, "gpu": "card " + os.environ["CUDA_VISIBLE_DEVICES"], "on_import": "card " + SEEN}
"""


@pytest.mark.parametrize(
    ("variable", "gpus", "expected"),
    [(None, [3, 1], ["3", "1"]), ("4, 6,7", [0, 2], ["4", "7"]), ("GPU-a,GPU-b", "all", ["GPU-a", "GPU-b"])],
)
def test_a_list_is_taken_as_given_or_indexes_into_the_variable(monkeypatch, variable, gpus, expected):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    if variable:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", variable)
    assert visible_gpus(Options(gpus=gpus)) == expected


@pytest.mark.parametrize(
    ("variable", "keys", "words"),
    [
        ("4,6", {"gpus": [2]}, "allows 2 GPUs"),
        ("", {"gpus": "all"}, "found no GPU"),
        ("4,6", {"gpus": [0, 1], "n_jobs": 3}, "Raise per_gpu"),
    ],
)
def test_gpus_that_are_not_there_are_refused(monkeypatch, variable, keys, words):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", variable)
    with pytest.raises(InputError, match=words):
        visible_gpus(Options(**keys))


def test_each_worker_sees_one_gpu_before_it_imports_anything(monkeypatch, tmp_path):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "4,6,7")
    (tmp_path / "on_gpu.py").write_text(SCRIPT)
    keys = {"objective": f"{tmp_path / 'on_gpu.py'}:train", "results": tmp_path / "results", "report": False}
    trials = run_sweep({"x": [1, 2]}, gpus=[0, 2], seeds=3, timeout=60, **keys).trials
    assert set(trials["gpu"]) == {"card 4", "card 7"}
    assert trials["on_import"].tolist() == trials["gpu"].tolist()
    assert len(list(tmp_path.glob("worker *"))) == 2
