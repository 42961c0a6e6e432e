import pytest

from experiments.data.loading import load


@pytest.fixture
def read(tmp_path):
    def read(content, label="churn", name="table.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return load(str(tmp_path / name), label, **options)

    return read
