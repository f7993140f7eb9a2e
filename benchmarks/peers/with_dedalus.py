"""Cahn-Hilliard in Dedalus. report/turns.py describes the exchange.

Usage: mpiexec -n THREADS python with_dedalus.py NXxNY[xNZ] THREADS STEP START END

Dedalus has no ETDRK4. RK443 also evaluates the nonlinear term four times in a step, and takes the
linear terms implicitly. Like the other programs, this one does not dealias.
"""

import sys
import time

import dedalus.public as d3
import numpy as np
from mpi4py import MPI

WORLD = MPI.COMM_WORLD


def steps_of_next_turn() -> int:
    steps = np.array([int(input()) if WORLD.rank == 0 else 0])
    # A blocking call would spin, and take a core from the program whose turn it is.
    request = WORLD.Ibcast(steps)
    while not request.Test():
        time.sleep(0.01)
    WORLD.Barrier()
    return int(steps[0])


def main() -> None:
    points, _, step, start, end = sys.argv[1:]
    shape = [int(n) for n in reversed(points.split("x"))]
    coordinates = d3.CartesianCoordinates(*"zyx"[-len(shape) :])
    distributor = d3.Distributor(coordinates, dtype=np.float64)
    bases = [d3.RealFourier(coordinates[i], size=n, bounds=(0, n)) for i, n in enumerate(shape)]
    c = distributor.Field(name="c", bases=bases)
    problem = d3.IVP([c], namespace={"c": c})
    problem.add_equation("dt(c) + lap(c) + lap(lap(c)) = lap(c*c*c)")
    # A few large matrices cost less Python than many small. The first axis is the distributed one.
    coupling = [axis > 0 for axis in range(len(shape))]
    # The variables are real already, so the periodic projection onto real values is needless.
    solver = problem.build_solver(d3.RK443, matrix_coupling=coupling, enforce_real_cadence=None)
    c.load_from_global_grid_data(np.fromfile(start).reshape(shape))

    while steps := steps_of_next_turn():
        began = time.perf_counter()
        for _ in range(steps):
            solver.step(float(step))
        WORLD.Barrier()
        if WORLD.rank == 0:
            print("seconds", time.perf_counter() - began, flush=True)

    values = c.allgather_data("g")
    if WORLD.rank == 0:
        values.tofile(end)


if __name__ == "__main__":
    main()
