"""Cahn-Hilliard steps against other packages, with a check that all solve the same problem."""

import statistics
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import markdown
import numpy as np
from commands import BenchmarkError
from markdown import Row, figure
from numpy.typing import NDArray
from peer_programs import Dedalus, Job, NotInstalledError, Peer, SciPy, Xmds2
from settings import Cube, Settings
from turns import STEP, Stepper, median_ratio, take_turns

ROUNDS = 5
STEPS_IN_A_TURN = 3
ROUNDING = 1e-11

# Even at first order, a scheme's error is only twice the change that halving the step makes.
ERROR_PER_CHANGE = 3

# Beyond this share of the field's change over the run, agreement would prove little.
LOOSEST_TOLERANCE = 0.01


class Meshwave(Peer):
    title = "meshwave"
    scheme = "ETDRK4"

    def __init__(self, settings: Settings) -> None:
        self._program = settings.benchmark("turns")

    def stepper(self, job: Job) -> Stepper:
        """Unlike a peer, this writes the start."""
        return Stepper([self._program, *job.arguments])


def distance(a: NDArray[np.float64], b: NDArray[np.float64]) -> float:
    return float(np.abs(a - b).max())


def nyquist_part(field: NDArray[np.float64], mesh: Cube) -> float:
    """The largest value that the modes with the highest wavenumber of any axis add up to."""
    spectrum = np.fft.fftn(field.reshape(mesh.shape))
    for axis in range(mesh.axes):
        np.moveaxis(spectrum, axis, 0)[mesh.side // 2] = 0
    return distance(field, np.fft.ifftn(spectrum).real.ravel())


def scheme_error(program: Peer, job: Job) -> float:
    """A bound on the error of a job that has been done, from doing it again with half the step."""
    finer = replace(job, step=job.step / 2, steps=2 * job.steps, end=job.end.with_suffix(".finer"))
    with program.stepper(finer) as stepper:
        stepper.seconds_per_step(finer.steps)
    return ERROR_PER_CHANGE * distance(np.fromfile(job.end), np.fromfile(finer.end))


def tolerance_for(peer: Peer, job: Job, ours: Peer, our_job: Job) -> float:
    tolerance = ROUNDING
    if peer.scheme != ours.scheme:
        tolerance += scheme_error(peer, job) + scheme_error(ours, our_job)
    if not peer.keeps_nyquist_modes:
        # Doubled, because what is dropped also feeds back through the cube.
        tolerance += 2 * nyquist_part(np.fromfile(our_job.end), job.mesh)
    return tolerance


def checked_difference(peer: Peer, job: Job, our_job: Job, tolerance: float) -> float:
    ours = np.fromfile(our_job.end)
    difference = distance(np.fromfile(job.end), ours)
    limit = LOOSEST_TOLERANCE * distance(ours, np.fromfile(job.start))
    if not difference <= tolerance <= limit:
        raise BenchmarkError(
            f"{peer.title} does not confirm meshwave's answer at {job.mesh}: they differ by "
            f"{difference:.1e}, and the schemes explain {tolerance:.1e} (at most {limit:.1e})."
        )
    return difference


def time_in_turns(programs: list[Peer], jobs: list[Job], rounds: int) -> list[list[float]]:
    with ExitStack() as stack:
        steppers = []
        for program, job in zip(programs, jobs, strict=True):
            steppers.append(stack.enter_context(program.stepper(job)))
            # A first step fills tables and factors matrices, and meshwave's follows the start file.
            steppers[-1].seconds_per_step(1)
        return take_turns([(stepper, STEPS_IN_A_TURN) for stepper in steppers], rounds)


def rows_for(mesh: Cube, line_ups: dict[int, list[Peer]], rounds: int, folder: Path) -> list[Row]:
    """`line_ups` has the programs for each thread count, meshwave first."""
    steps = 1 + rounds * STEPS_IN_A_TURN
    rows: list[Row] = []
    # The errors of the schemes do not depend on the threads, so they are found once.
    tolerances: dict[Peer, float] = {}
    for threads, programs in line_ups.items():
        markdown.progress(f"peers at {mesh}, threads: {threads}")
        jobs = [
            Job(mesh, threads, STEP, steps, folder / "start", folder / f"end_{threads}_{i}")
            for i in range(len(programs))
        ]
        seconds = time_in_turns(programs, jobs, rounds)
        ms = [figure(1e3 * statistics.median(times)) for times in seconds]
        for i, peer in enumerate(programs[1:], start=1):
            if peer not in tolerances:
                tolerances[peer] = tolerance_for(peer, jobs[i], programs[0], jobs[0])
            difference = checked_difference(peer, jobs[i], jobs[0], tolerances[peer])
            speed = [ms[0], ms[i], figure(median_ratio(seconds[i], seconds[0]))]
            agreement = [f"{difference:.0e}", f"{tolerances[peer]:.0e}"]
            rows.append([peer.title, mesh, threads, *speed, *agreement])
    return rows


def able_to_run(peers: list[Peer], threads: int) -> list[Peer]:
    able = []
    for peer in peers:
        if obstacle := peer.obstacle(threads):
            markdown.paragraph(f"SKIPPED: {peer.title} with {threads} threads: {obstacle}")
        else:
            able.append(peer)
    return able


def report(settings: Settings) -> None:
    markdown.paragraph("### A Cahn-Hilliard step against other packages")
    peers: list[Peer] = []
    finders: list[Callable[[Settings], Peer]] = [SciPy, Dedalus, Xmds2]
    for find in finders:
        try:
            peers.append(find(settings))
        except NotInstalledError as missing:
            markdown.paragraph(f"SKIPPED: {missing}")
    if not peers:
        return

    line_ups = {n: [Meshwave(settings), *able_to_run(peers, n)] for n in settings.threads}
    rows: list[Row] = []
    for mesh in (settings.mesh(512, 2), settings.mesh(64, 3)):
        with tempfile.TemporaryDirectory(dir=settings.build) as folder:
            rows += rows_for(mesh, line_ups, settings.rounds(ROUNDS), Path(folder))
    speed = ["meshwave, ms", "Peer, ms", "Speed-up"]
    markdown.table(["Peer", "Mesh", "Threads", *speed, "Difference", "Tolerance"], rows)
    schemes = "; ".join(f"{peer.title}, {peer.scheme}" for peer in peers)
    markdown.paragraph(f"Each scheme has four stages: {schemes}.")
