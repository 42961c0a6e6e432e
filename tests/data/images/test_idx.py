import gzip
import hashlib
import http.server
import socket
import struct
import threading
from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from experiments.data.images import downloads
from experiments.data.images.idx import read_idx
from experiments.data.loading import MNIST, load
from experiments.data.new_rows import read_rows
from mlpcore.errors import InputError
from tests.helpers import idx_bytes, write_idx_folder

CODES = {"u1": 0x08, "i1": 0x09, "i2": 0x0B, "i4": 0x0C, "f4": 0x0D, "f8": 0x0E}
IMAGES = np.random.default_rng(0).integers(0, 256, (12, 5, 7), "u1")
LABELS = np.array([3, 7, 26] * 4, "u1")


@pytest.fixture
def folder(tmp_path):
    return write_idx_folder(tmp_path / "my set #1 é", (IMAGES[:9], LABELS[:9]), (IMAGES[9:], LABELS[9:]))


@given(st.data(), st.sampled_from(list(CODES)), st.booleans())
def test_any_array_comes_back_and_any_cut_is_noticed(tmp_path, data, dtype, packed):
    array = data.draw(arrays.arrays(dtype, arrays.array_shapes(max_dims=4, max_side=4)))
    content = idx_bytes(array, CODES[dtype])
    content = gzip.compress(content) if packed else content
    (tmp_path / "file").write_bytes(content)
    np.testing.assert_array_equal(read_idx(tmp_path / "file"), array)
    (tmp_path / "file").write_bytes(content[: data.draw(st.integers(0, len(content) - 1))])
    with pytest.raises(InputError, match="truncated"):
        read_idx(tmp_path / "file")


def test_the_bundled_mnist_is_the_standard_one(mnist):
    digest = hashlib.sha256(gzip.decompress((MNIST / "t10k-images-idx3-ubyte.gz").read_bytes())).hexdigest()
    assert digest == "0fa7898d509279e482958e8ce81c8e77db3f2f8254e26661ceb7762c4d494ce7"
    assert (mnist.raw.shape, mnist.test_rows[1][:4].tolist()) == ((70_000, 784), [7, 2, 1, 0])


def test_the_same_data_however_it_lies_on_disk(folder, tmp_path):
    clean = load(str(folder))
    assert (clean.image_shape, clean.classes, clean.n_test) == ((5, 7), ("3", "7", "26"), 3)
    for at, path in enumerate(sorted(folder.iterdir())):
        content = gzip.decompress(path.read_bytes())
        path.unlink()
        place = [
            path,
            path.with_name(path.stem.replace("-idx", ".idx")),
            folder / path.stem / path.stem,
            folder / path.stem.upper(),
        ][at]
        place.parent.mkdir(exist_ok=True)
        place.write_bytes(content)
    np.savez(tmp_path / "a.npz", x_train=IMAGES[:9], y_train=LABELS[:9, None], x_test=IMAGES[9:], y_test=LABELS[9:])
    assert load(str(folder)).fingerprint == load(str(tmp_path / "a.npz")).fingerprint == clean.fingerprint


def test_a_pixel_table_is_the_same_data_as_its_idx_files(digits, tmp_path):
    images = load(str(digits))
    table = pd.DataFrame(images.raw).add_prefix("pixel")
    table.insert(0, "label", images.labels)
    table[:1000].to_csv(tmp_path / "train.csv", index=False)
    table[1000:].to_csv(tmp_path / "test.csv", index=False)
    assert load(str(tmp_path / "train.csv"), test_data=str(tmp_path / "test.csv")).fingerprint == images.fingerprint


def test_emnist_is_turned_upright_as_idx_as_csv_and_at_prediction(tmp_path):
    upright = np.random.default_rng(0).integers(0, 256, (12, 8, 8), "u1")
    stored = upright.swapaxes(1, 2)
    for split, part in (("train", slice(9)), ("test", slice(9, None))):
        (tmp_path / f"emnist-digits-{split}-images-idx3-ubyte").write_bytes(idx_bytes(stored[part]))
        (tmp_path / f"emnist-digits-{split}-labels-idx1-ubyte").write_bytes(idx_bytes(LABELS[part]))
        rows = np.column_stack([LABELS, stored.reshape(12, 64)])[part]
        np.savetxt(tmp_path / f"emnist-digits-{split}.csv", rows, "%d", ",")
    np.savetxt(tmp_path / "new.csv", rows, "%d", ",")
    np.savetxt(tmp_path / "emnist-new.csv", rows[:, 1:], "%d", ",")
    table = load(str(tmp_path / "emnist-digits-train.csv"), "1", str(tmp_path / "emnist-digits-test.csv"))
    assert table.raw.tolist() == upright.reshape(12, 64).tolist()
    assert table.fingerprint == load(str(tmp_path)).fingerprint
    assert read_rows(tmp_path / "new.csv", table.table, 64, None, None)[0].tolist() == table.raw[9:].tolist()
    assert read_rows(tmp_path / "emnist-new.csv", None, 64, None, None)[0].tolist() == table.raw[9:].tolist()


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"<!DOCTYPE html><title>404</title>", "error page"),
        (b"PK\3\4 a zip", "not an IDX file"),
        (idx_bytes(IMAGES[:8]), "8 examples but 9 labels"),
        (idx_bytes(IMAGES[:9]) + b"x", "promises less"),
        (struct.pack(">2xBB3I", 8, 3, 2**31, 2**31, 28), "promises more"),
        (gzip.compress(struct.pack(">2xBB3I", 8, 3, 2**31, 28, 28)), "promises more"),
    ],
)
def test_a_bad_file_is_named_for_what_it_is(folder, content, words):
    (folder / "train-images-idx3-ubyte.gz").write_bytes(content)
    with pytest.raises(InputError, match=words):
        load(str(folder))


def test_a_pickle_in_an_npz_is_never_opened(tmp_path):
    np.savez(tmp_path / "a.npz", x_train=np.array([print]), y_train=LABELS)
    with pytest.raises(InputError, match="plain arrays"):
        load(str(tmp_path / "a.npz"))


@pytest.fixture
def mirror(folder, tmp_path, monkeypatch):
    """Serves `folder` as data=fashion, behind a first mirror that refuses connections."""
    handler = partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    sums = tuple(hashlib.sha256((folder / name).read_bytes()).hexdigest() for name in downloads.FILES)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server, socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        addresses = tuple(f"http://127.0.0.1:{port}/" for port in (deaf.getsockname()[1], server.server_port))
        monkeypatch.setitem(downloads.PUBLISHED, "fashion", downloads.Published(addresses, sums))
        monkeypatch.setattr("pooch.os_cache", lambda name: tmp_path / "cache")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_a_set_is_downloaded_once(mirror, folder):
    expected = load(str(folder)).fingerprint
    assert load("fashion").fingerprint == expected
    for path in folder.iterdir():
        path.unlink()
    assert load("fashion").fingerprint == expected


def test_a_bad_download_is_not_cached(mirror, folder, tmp_path):
    (folder / downloads.FILES[0]).write_text("<html>Sorry</html>")
    with pytest.raises(InputError, match="wrong checksum"):
        load("fashion")
    assert not list((tmp_path / "cache" / "fashion").iterdir())


def test_with_no_server_the_message_says_what_to_fetch_and_where_to_put_it(mirror):
    mirror.shutdown()
    mirror.server_close()
    with pytest.raises(InputError, match=r"(?s)no connection.*t10k-labels-idx1-ubyte\.gz.*put them in .*fashion"):
        load("fashion")
