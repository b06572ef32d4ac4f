# Joins the Gaussian moments of groups of rows; see count.pxi for what they are.

import numpy as np


def pool_moments(
    const double[:, :] weights not None,
    const double[:, :, :] origins not None,
    const double[:, :, :] offsets not None,
    const double[:, :, :] squares not None,
):
    """From (groups, classes, features) to (3, classes, features), about the origins of each class's heaviest group."""
    cdef Py_ssize_t groups = weights.shape[0], classes = weights.shape[1], features = origins.shape[2]
    cdef Py_ssize_t g, c, j, heaviest
    require(groups > 0 and origins.shape[0] == offsets.shape[0] == squares.shape[0] == groups)
    require(origins.shape[1] == offsets.shape[1] == squares.shape[1] == classes)
    require(offsets.shape[2] == squares.shape[2] == features)
    pooled = np.empty((3, classes, features))
    cdef double[:, :, ::1] out = pooled
    cdef double total, weight, gap
    with nogil:
        for c in range(classes):
            total, heaviest = 0, 0
            for g in range(groups):
                total += weights[g, c]
                heaviest = g if weights[g, c] > weights[heaviest, c] else heaviest
            for j in range(features):
                out[0, c, j], out[1, c, j], out[2, c, j] = origins[heaviest, c, j], 0, 0
            for g in range(groups):
                weight = weights[g, c] / total
                for j in range(features if weights[g, c] else 0):
                    out[1, c, j] += weight * (origins[g, c, j] - out[0, c, j] + offsets[g, c, j])
            for g in range(groups):
                weight = weights[g, c]
                for j in range(features if weight else 0):
                    gap = origins[g, c, j] - out[0, c, j] + offsets[g, c, j] - out[1, c, j]
                    out[2, c, j] += squares[g, c, j] + weight * (gap * gap)
    return pooled
