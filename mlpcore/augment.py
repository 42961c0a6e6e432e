"""Image augmentation by small random affine transforms and elastic distortions."""

import numpy as np

from mlpcore.arrays import Array

# The largest rotation (in radians), stretch, shear and translation (as fractions of the image's size).
TURN, STRETCH, SHEAR, MOVE = np.radians(12), 0.12, 0.15, 0.07
# The standard deviations of an elastic displacement and of the Gaussian that smooths it, as fractions of the size.
DISPLACEMENT, SMOOTHNESS = 0.04, 0.18
BUMPS = 8  # Gaussian curves along each side. They lie closer than SMOOTHNESS, so more would add little
FIRST_STRENGTH, LAST_STRENGTH = 1.2, 0.7


def elastic_strength(progress: float) -> float:
    """Return the factor on all distortion under augment=elastic, when this fraction of the training is done.

    It falls, so that the last epochs see images that are more like the real ones.
    """
    return FIRST_STRENGTH + progress * (LAST_STRENGTH - FIRST_STRENGTH)


def random_maps(rng: np.random.Generator, count: int, height: int, width: int, strength: float = 1.0) -> Array:
    """Draw `count` random affine transforms, each about the centre of the image. `strength` scales their limits.

    Returns:
        (count, 2, 3) matrices. Each maps an output pixel's (row, column, 1) to its position in the input image.
    """
    turn, tall, wide, shear, down, right = strength * rng.uniform(-1, 1, (count, 6)).T
    cos, sin = np.cos(TURN * turn), np.sin(TURN * turn)
    rotation = np.array([[cos, -sin], [sin, cos]]).transpose(2, 0, 1)
    shape = np.array([[1 + STRETCH * tall, 0 * shear], [SHEAR * shear, 1 + STRETCH * wide]])
    linear = rotation @ shape.transpose(2, 0, 1)
    centre = np.array([height - 1, width - 1]) / 2
    offset = centre - linear @ centre + MOVE * np.column_stack([height * down, width * right])
    return np.concatenate([linear, offset[:, :, None]], axis=2)


def random_displacements(rng: np.random.Generator, count: int, height: int, width: int) -> Array:
    """Draw `count` elastic distortions: smooth random fields, as in Simard, Steinkraus and Platt (2003).

    Returns:
        (count, 2, height, width) how far each pixel's position in the input image moves down, and to the right.
    """
    noise = rng.standard_normal((count, 2, BUMPS, BUMPS), np.float32)
    sizes = np.array([height, width], np.float32)[:, None, None]
    return np.asarray(_bumps(height) @ (DISPLACEMENT * sizes * noise) @ _bumps(width).T)


def _bumps(length: int) -> Array:
    """Return (length, BUMPS) Gaussian curves. Their sum under standard normal weights has variance 1 everywhere."""
    distances = np.linspace(0, 1, length)[:, None] - np.linspace(0, 1, BUMPS)
    curves = np.exp(-0.5 * (distances / SMOOTHNESS) ** 2)
    return np.asarray(curves / np.linalg.norm(curves, axis=1, keepdims=True), np.float32)


def warp(images: Array, maps: Array, displacements: Array | None = None) -> Array:
    """Resample (count, height, width, channels) images: bilinear, with zeros beyond the edges.

    Args:
        images: the input images.
        maps: from `random_maps`.
        displacements: from `random_displacements`. They are added to the positions that `maps` give.
    """
    from scipy.ndimage import map_coordinates  # imported here to save start-up time

    pixels = np.indices(images.shape[1:3])
    positions = np.tensordot(maps, [*pixels, np.ones_like(pixels[0])], axes=1)
    if displacements is not None:
        positions += displacements
    warped = np.empty_like(images)
    for index, channel in np.ndindex(len(images), images.shape[3]):
        plane = images[index, :, :, channel]
        warped[index, :, :, channel] = map_coordinates(plane, positions[index], order=1, mode="grid-constant")
    return warped
