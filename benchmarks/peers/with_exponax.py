"""Solves a problem of benchmarks/race with exponax's ETDRK4 on one core, and times the steps.

Usage: with_exponax.py PROBLEM SIDE LENGTH END STEPS START FINAL

The files hold raw doubles, x fastest. All steps are one compiled loop, which stays in the spectrum.
"""

import os
import sys
import time
from collections.abc import Callable

import equinox
import exponax
import jax
import jax.numpy as jnp
import numpy as np
from etdrk4 import etdrk4_weights

Step = Callable[[jax.Array], jax.Array]


def gross_pitaevskii(side: int, length: float, h: float) -> Step:
    """exponax has no stepper for a complex field, so this one is made from its integrator."""
    k = 2 * np.pi * np.fft.fftfreq(side, length / side)
    linear = -0.5j * np.add.outer(k**2, k**2)
    wave = np.cos(np.pi * np.arange(side) * length / side / 8)
    potential = np.outer(wave, wave) / 2

    def nonlinear(spectrum: jax.Array) -> jax.Array:
        u = jnp.fft.ifft2(spectrum)
        return jnp.fft.fft2((potential + u.real**2 + u.imag**2) * u)

    # It keeps only the real parts of its weights, which is wrong for an imaginary operator. These
    # also take up the factor of the nonlinear term.
    q, f1, f2, f3 = (-1j * h * weight for weight in etdrk4_weights(h * linear))
    integrator = equinox.tree_at(
        lambda scheme: [getattr(scheme, f"_coef_{i}") for i in range(1, 7)],
        exponax.etdrk.ETDRK4(h, linear, nonlinear),
        [q, q, q, f1, f2 / 2, f3],
    )
    step: Step = integrator.step_fourier
    return step


def ready_made(name: str, side: int, length: float, h: float) -> Step:
    common = (2, length, side, h)
    # It keeps the modes up to dealiasing_fraction * side/2 - 1.
    if name == "cahn_hilliard":
        stepper = exponax.stepper.reaction.CahnHilliard(
            *common, order=4, diffusivity=1.0, gamma=1.0, dealiasing_fraction=2.0
        )
    elif name == "navier_stokes":
        two_thirds = ((side - 1) // 3 + 1.5) / (side // 2)
        # Its stream function has the other sign, and its axes the other order, which cancel.
        stepper = exponax.stepper.NavierStokesVorticity(
            *common, order=4, diffusivity=0.0005, dealiasing_fraction=two_thirds
        )
    elif name == "swift_hohenberg":
        cube = (0.0, 0.0, 0.0, -1.0)
        stepper = exponax.stepper.reaction.SwiftHohenberg(
            *common, order=4, reactivity=0.3, polynomial_coefficients=cube, dealiasing_fraction=None
        )
    else:
        sys.exit(f'There is no problem "{name}" in benchmarks/race.')
    step: Step = stepper.step_fourier
    return step


def main() -> None:
    # JAX sizes its pool of threads by the cores that it may use, at its first operation.
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    jax.config.update("jax_platforms", "cpu")
    jax.config.update("jax_enable_x64", True)

    name, side_text, length, end, steps_text, start, final = sys.argv[1:]
    side, steps = int(side_text), int(steps_text)
    h = float(end) / steps
    if name == "gross_pitaevskii":
        step = gross_pitaevskii(side, float(length), h)
        kind, forward, inverse = "complex128", jnp.fft.fft2, jnp.fft.ifft2
    else:
        step = ready_made(name, side, float(length), h)
        kind, forward, inverse = "float64", jnp.fft.rfft2, jnp.fft.irfft2

    spectrum = forward(np.fromfile(start, kind).reshape(1, side, side)).block_until_ready()
    solve = jax.jit(exponax.repeat(step, steps)).lower(spectrum).compile()
    began = time.perf_counter()
    spectrum = solve(spectrum).block_until_ready()
    print(time.perf_counter() - began, spectrum.device.platform, sep="\n")
    np.asarray(inverse(spectrum)).tofile(final)


if __name__ == "__main__":
    main()
