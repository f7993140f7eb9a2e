"""The coefficients of ETDRK4, for the peers that are written with arrays."""

import numpy as np
from numpy.typing import NDArray


def etdrk4_weights(z: NDArray[np.complex128]) -> list[NDArray[np.complex128]]:
    """Means over a circle about z avoid the cancellation near 0 (Kassam and Trefethen, 2005)."""
    samples = 32
    sums = np.zeros((4, *z.shape), complex)
    for offset in np.exp(2j * np.pi * (np.arange(samples) + 0.5) / samples):
        w = z + offset
        e = np.exp(w)
        cube = w * w * w
        sums[0] += (np.exp(w / 2) - 1) / w
        sums[1] += (-4 - w + e * (4 - 3 * w + w * w)) / cube
        sums[2] += 2 * (2 + w + e * (w - 2)) / cube
        sums[3] += (-4 - 3 * w - w * w + e * (4 - w)) / cube
    return list(sums / samples)


def cahn_hilliard_tables(shape: tuple[int, ...], h: float) -> list[NDArray[np.float64]]:
    """On half the spectrum of a mesh of unit spacing: the decay over half a step, and then the
    weights q, f1, f2 and f3 of the cube, with its Laplacian folded in."""
    frequencies = [*map(np.fft.fftfreq, shape[:-1]), np.fft.rfftfreq(shape[-1])]
    squares = np.sum([(2 * np.pi * f) ** 2 for f in np.meshgrid(*frequencies, indexing="ij")], 0)
    # Many modes share a wavenumber, and the weights are dear.
    k2, places = np.unique(squares.ravel(), return_inverse=True)
    z = h * (k2 - k2 * k2)
    tables = [np.exp(z / 2), *(-h * k2 * weight.real for weight in etdrk4_weights(z + 0j))]
    return [table[places].reshape(squares.shape) for table in tables]
