"""Image augmentation by small random affine transforms."""

import numpy as np

from mlpcore.arrays import Array

# The largest rotation (in radians), stretch, shear and translation (as fractions of the image's size).
TURN, STRETCH, SHEAR, MOVE = np.radians(12), 0.12, 0.15, 0.07


def random_maps(rng: np.random.Generator, count: int, height: int, width: int) -> Array:
    """Draw `count` random affine transforms, each about the centre of the image.

    Returns:
        (count, 2, 3) matrices. Each maps an output pixel's (row, column, 1) to its position in the input image.
    """
    turn, tall, wide, shear, down, right = rng.uniform(-1, 1, (count, 6)).T
    cos, sin = np.cos(TURN * turn), np.sin(TURN * turn)
    rotation = np.array([[cos, -sin], [sin, cos]]).transpose(2, 0, 1)
    shape = np.array([[1 + STRETCH * tall, 0 * shear], [SHEAR * shear, 1 + STRETCH * wide]])
    linear = rotation @ shape.transpose(2, 0, 1)
    centre = np.array([height - 1, width - 1]) / 2
    offset = centre - linear @ centre + MOVE * np.column_stack([height * down, width * right])
    return np.concatenate([linear, offset[:, :, None]], axis=2)


def warp(images: Array, maps: Array) -> Array:
    """Apply `random_maps` to (count, height, width, channels) images: bilinear, with zeros beyond the edges."""
    from scipy.ndimage import affine_transform  # imported here to save start-up time

    warped = np.empty_like(images)
    for index, channel in np.ndindex(len(images), images.shape[3]):
        plane = images[index, :, :, channel]
        warped[index, :, :, channel] = affine_transform(plane, maps[index], order=1, mode="grid-constant")
    return warped
