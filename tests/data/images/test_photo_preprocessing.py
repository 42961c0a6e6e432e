import numpy as np
import pytest
from PIL import Image

from experiments.data.images.photo_preprocessing import read_picture
from mlpcore.errors import InputError
from mlpcore.model import Model
from mlpcore.spec import Spec
from mlpcore.training import train

N = 400


def photograph(digit, kind, rng):
    side = int(rng.integers(60, 160))
    ink = np.zeros((200, 260))
    top, left = rng.integers(0, 200 - side), rng.integers(0, 260 - side)
    enlarged = Image.fromarray(digit.reshape(28, 28)).resize((side, side), rng.choice([0, 2, 3]))
    ink[top : top + side, left : left + side] = np.asarray(enlarged) / 255
    if kind == "transparent.png":
        return Image.fromarray(np.dstack([0 * ink] * 3 + [255 * ink]).astype("u1"))
    if kind == "white.png":
        return Image.fromarray((255 - 255 * ink).astype("u1"))
    paper = 190 + np.linspace(-20, 20, 260)
    return Image.fromarray((paper * (1 - ink) + 30 * ink + rng.normal(0, 8, ink.shape)).clip(0, 255).astype("u1"))


@pytest.mark.parametrize("kind", ["white.png", "transparent.png", "noisy.jpg"])
def test_photographed_digits_lose_at_most_three_points(mnist, prepared, tmp_path, kind):
    model = Model(train(Spec(), prepared(), seed=0)[0], prepared().scaling, mnist.classes, (28, 28))
    (raw, labels), rng, seen = mnist.test_rows, np.random.default_rng(0), []
    for digit in raw[:N]:
        photograph(digit, kind, rng).save(tmp_path / kind, quality=75, compress_level=0)
        seen.append(read_picture(tmp_path / kind, (28, 28)).ravel())
    original, photographed = (
        np.mean(model.predictions(model.outputs(rows)) == labels[:N]) for rows in (raw[:N], np.array(seen))
    )
    assert photographed >= original - 0.03


def test_a_blank_page_and_a_file_that_is_no_picture_are_refused(tmp_path):
    Image.fromarray(np.random.default_rng(0).normal(200, 6, (90, 90)).astype("u1")).save(tmp_path / "blank.png")
    (tmp_path / "text.png").write_text("no picture")
    for name, words in (("blank.png", "blank"), ("text.png", "cannot be read")):
        with pytest.raises(InputError, match=words):
            read_picture(tmp_path / name, (28, 28))
