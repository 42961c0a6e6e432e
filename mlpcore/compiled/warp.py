"""The compiled version of `augment.warp`: bilinear resampling of images."""

import math

from mlpcore.arrays import Array


def warp(framed: Array, maps: Array, displacements: Array | None, warped: Array) -> None:
    """Resample each image under its transform.

    Args:
        framed: the images with a border of zeros, one pixel before and two after, so no read needs a bounds check.
        maps: (count, 2, 3) from `augment.random_maps`.
        displacements: (count, 2, height, width) from `augment.random_displacements`.
        warped: (count, height, width, channels) receives the result.
    """
    count, height, width, channels = warped.shape
    for image in range(count):
        to = maps[image]
        for row in range(height):
            for column in range(width):
                y = to[0, 0] * row + to[0, 1] * column + to[0, 2]
                x = to[1, 0] * row + to[1, 1] * column + to[1, 2]
                if displacements is not None:
                    y, x = y + displacements[image, 0, row, column], x + displacements[image, 1, row, column]
                y, x = min(max(y + 1, 0.0), height + 1.0), min(max(x + 1, 0.0), width + 1.0)
                top, left = math.floor(y), math.floor(x)
                down, right = y - top, x - left
                for channel in range(channels):
                    upper = (1 - right) * framed[image, top, left, channel]
                    upper += right * framed[image, top, left + 1, channel]
                    lower = (1 - right) * framed[image, top + 1, left, channel]
                    lower += right * framed[image, top + 1, left + 1, channel]
                    warped[image, row, column, channel] = (1 - down) * upper + down * lower
