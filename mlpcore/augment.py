"""Small random distortions of images."""

import numpy as np

from mlpcore.arrays import Array

# The most that an image is turned (radians), stretched, sheared and moved (shares of its size).
TURN, STRETCH, SHEAR, MOVE = np.radians(12), 0.12, 0.15, 0.07


def random_maps(rng: np.random.Generator, count: int, height: int, width: int) -> Array:
    """(count, 2, 3) matrices. Each takes a new pixel's (row, column, 1) to its place in the old image."""
    turn, tall, wide, shear, down, right = rng.uniform(-1, 1, (count, 6)).T
    cos, sin = np.cos(TURN * turn), np.sin(TURN * turn)
    rotation = np.array([[cos, -sin], [sin, cos]]).transpose(2, 0, 1)
    shape = np.array([[1 + STRETCH * tall, 0 * shear], [SHEAR * shear, 1 + STRETCH * wide]])
    linear = rotation @ shape.transpose(2, 0, 1)
    centre = np.array([height - 1, width - 1]) / 2
    offset = centre - linear @ centre + MOVE * np.column_stack([height * down, width * right])
    return np.concatenate([linear, offset[:, :, None]], axis=2)


def warp(images: Array, maps: Array) -> Array:
    """Resample bilinearly, with zeros beyond the edges."""
    from scipy.ndimage import affine_transform

    warped = np.empty_like(images)
    for index, channel in np.ndindex(len(images), images.shape[3]):
        plane = images[index, :, :, channel]
        warped[index, :, :, channel] = affine_transform(plane, maps[index], order=1, mode="grid-constant")
    return warped
