"""Preprocessing that makes a photo or scan of one character look like an MNIST image."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageOps
from scipy import ndimage

from mlpcore.arrays import Array
from mlpcore.errors import InputError

SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp")
WORKING_SIZE = 1000  # pixels; a larger picture is shrunk first
BOX = 20 / 28  # MNIST fits each digit into a 20-pixel box in a 28-pixel frame
FAINT = 0.12  # a pixel with less than this fraction of the strongest ink is set to 0


def read_picture(path: Path, shape: tuple[int, ...]) -> Array:
    """Read a picture as one input image for a network.

    Args:
        path: a file in any format that Pillow reads.
        shape: the shape of the training images, (height, width) or (height, width, channels).

    Returns:
        A uint8 array of that shape. Without channels, it has light ink on a background of exactly 0, scaled to the
        frame and centred by mass. With channels, the picture is only cropped and resized.
    """
    image = _open(path)
    if len(shape) == 3:  # a colour data set holds photographs, not handwriting
        return np.asarray(ImageOps.fit(image.convert("RGB"), (shape[1], shape[0])))[..., : shape[2]]
    ink = _extract_ink(np.asarray(image.convert("L"), np.float32))
    if not ink.any():
        raise InputError(f"{path} looks blank. Use dark ink on light paper.")
    if ink.shape == shape and not np.median(np.asarray(image.convert("L"))):
        return np.asarray(image.convert("L"))  # the right size on a black background, so already like MNIST
    return _fit_to_frame(ink, shape)


def _open(path: Path) -> Image.Image:
    """Open a picture upright, at no more than the working size, with any transparency filled in."""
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
    # A light drawing on a mostly transparent background would vanish on white.
    light_ink = alpha.mean() < 128 and (grey * alpha).sum() > 200 * alpha.sum()
    return Image.alpha_composite(Image.new("RGBA", image.size, "black" if light_ink else "white"), image)


def _extract_ink(grey: Array) -> Array:
    """Return each pixel's ink, from 0 for paper to 1, with the paper's shading, noise and specks removed."""
    ink = _fit_background(grey) - grey
    smooth = ndimage.uniform_filter(ink, 3 if min(grey.shape) > 50 else 1)
    if -smooth.min() > smooth.max():  # light ink on a dark background, such as chalk on a board
        ink, smooth = -ink, -smooth
    noise = 1.5 * np.median(np.abs(smooth))  # a robust standard deviation, from the median absolute deviation
    if smooth.max() < max(8 * noise, 10):  # nothing stands out, so the picture is blank
        return np.zeros_like(ink)
    # Faint pixels count only if they are connected to a stroke. A blob with under 3% of the largest's ink is a speck.
    blobs, _ = ndimage.label(smooth > max(4 * noise, 0.05 * smooth.max()), np.ones((3, 3)))
    mass = np.bincount(blobs.ravel(), (smooth * (smooth > smooth.max() / 3)).ravel())
    strokes = mass > 0.03 * mass.max()
    return np.asarray(np.clip(ink / smooth.max(), 0, 1) * strokes[blobs])


def _fit_background(grey: Array) -> Array:
    """Estimate the background as a quadratic surface, refitted several times without the pixels that stand out."""
    y, x = np.meshgrid(*(np.linspace(-1, 1, n, dtype=np.float32) for n in grey.shape), indexing="ij")
    terms = np.stack([np.ones_like(x), x, y, x * x, x * y, y * y], axis=-1)
    step = max(1, min(grey.shape) // 64)
    sampled_terms, sampled_grey = terms[::step, ::step].reshape(-1, 6), grey[::step, ::step].ravel()
    # Start from a flat surface at the median of the border.
    weights = np.array([np.median(np.concatenate([grey[0], grey[-1], grey[:, 0], grey[:, -1]])), 0, 0, 0, 0, 0])
    for _ in range(5):
        residuals = np.abs(sampled_grey - sampled_terms @ weights)
        paper = residuals <= max(3 * np.quantile(residuals, 0.4), 1)
        weights = np.linalg.lstsq(sampled_terms[paper], sampled_grey[paper])[0]
    return np.asarray(terms @ weights, np.float32)


def _fit_to_frame(ink: Array, shape: tuple[int, ...]) -> Array:
    """Scale the ink to MNIST's box, centre it by mass, and resample it to `shape`."""
    rows, columns = np.nonzero(ink > 0.25)
    extent = max((np.ptp(rows) + 1) / shape[0], (np.ptp(columns) + 1) / shape[1])
    cell = extent / BOX  # the side of one output pixel, in pixels of the picture
    # As in MNIST, the strokes' bounding box starts on an output pixel's edge, and centring moves it by full pixels.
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
