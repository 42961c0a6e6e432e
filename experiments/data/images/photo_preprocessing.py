"""A photo or scan of one character, brought to MNIST's form."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageOps
from scipy import ndimage

from mlpcore.arrays import Array
from mlpcore.errors import InputError

SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp")
WORKING_SIZE = 1000
BOX = 20 / 28  # the share of the frame that MNIST fits each digit to
FAINT = 0.12  # share of the ink's strength below which a pixel is paper


def read_picture(path: Path, shape: tuple[int, ...]) -> Array:
    """Light ink on exactly zero, from 0 to 255, fitted to the frame and centred by mass."""
    image = _open(path)
    if len(shape) == 3:  # a colour set holds photographs, not ink
        return np.asarray(ImageOps.fit(image.convert("RGB"), (shape[1], shape[0])))[..., : shape[2]]
    ink = _ink(np.asarray(image.convert("L"), np.float32))
    if not ink.any():
        raise InputError(f"{path} looks blank. Use dark ink on light paper.")
    if ink.shape == shape and not np.median(np.asarray(image.convert("L"))):
        return np.asarray(image.convert("L"))  # already in that form
    return _framed(ink, shape)


def _open(path: Path) -> Image.Image:
    try:
        with Image.open(path) as file:
            image = ImageOps.exif_transpose(file)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(f"{path} cannot be read as a picture ({error}). Save it as PNG or JPEG.") from None
    if image.mode.startswith("I"):  # 16 bits, which `convert` would clip
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    image = image.convert("RGBA")
    image.thumbnail((WORKING_SIZE, WORKING_SIZE))
    grey, alpha = np.asarray(image.convert("LA"), float).reshape(-1, 2).T
    light_ink = alpha.mean() < 128 and (grey * alpha).sum() > 200 * alpha.sum()
    return Image.alpha_composite(Image.new("RGBA", image.size, "black" if light_ink else "white"), image)


def _ink(grey: Array) -> Array:
    """From 0 for paper to 1, without the paper's shading, noise or specks."""
    ink = _paper(grey) - grey
    smooth = ndimage.uniform_filter(ink, 3 if min(grey.shape) > 50 else 1)
    if -smooth.min() > smooth.max():  # chalk on a board
        ink, smooth = -ink, -smooth
    noise = 1.5 * np.median(np.abs(smooth))
    if smooth.max() < max(8 * noise, 10):
        return np.zeros_like(ink)
    # Faint pixels count only where they join a stroke, and a stroke only if it is more than a speck.
    blobs, _ = ndimage.label(smooth > max(4 * noise, 0.05 * smooth.max()), np.ones((3, 3)))
    mass = np.bincount(blobs.ravel(), (smooth * (smooth > smooth.max() / 3)).ravel())
    strokes = mass > 0.03 * mass.max()
    return np.asarray(np.clip(ink / smooth.max(), 0, 1) * strokes[blobs])


def _paper(grey: Array) -> Array:
    """A smooth surface through the background, fitted again and again without what stands out from it."""
    y, x = np.meshgrid(*(np.linspace(-1, 1, n, dtype=np.float32) for n in grey.shape), indexing="ij")
    terms = np.stack([np.ones_like(x), x, y, x * x, x * y, y * y], axis=-1)
    step = max(1, min(grey.shape) // 64)
    known, seen = terms[::step, ::step].reshape(-1, 6), grey[::step, ::step].ravel()
    weights = np.array([np.median(np.concatenate([grey[0], grey[-1], grey[:, 0], grey[:, -1]])), 0, 0, 0, 0, 0])
    for _ in range(5):
        misfit = np.abs(seen - known @ weights)
        paper = misfit <= max(3 * np.quantile(misfit, 0.4), 1)
        weights = np.linalg.lstsq(known[paper], seen[paper])[0]
    return np.asarray(terms @ weights, np.float32)


def _framed(ink: Array, shape: tuple[int, ...]) -> Array:
    rows, columns = np.nonzero(ink > 0.25)
    extent = max((np.ptp(rows) + 1) / shape[0], (np.ptp(columns) + 1) / shape[1])
    cell = extent / BOX  # picture pixels to one of the network's
    # As in MNIST, the strokes' box lies on whole cells, and is then moved by whole cells.
    starts = []
    for first, centre, size in zip((rows.min(), columns.min()), ndimage.center_of_mass(ink), shape, strict=True):
        starts.append(first + cell * round((centre + 0.5 - first) / cell - size / 2 - 0.5))
    margin = int(cell * max(shape)) + 1
    top, left = starts[0] + margin, starts[1] + margin
    box = (left, top, left + cell * shape[1], top + cell * shape[0])
    padded = Image.fromarray(np.pad(ink, margin).astype(np.float32))
    method = Image.Resampling.BOX if cell >= 1 else Image.Resampling.BILINEAR
    small = np.asarray(padded.resize((shape[1], shape[0]), method, box))
    small = small / small.max()
    return np.asarray(np.where(small < FAINT, 0, np.rint(255 * small)), np.uint8)
