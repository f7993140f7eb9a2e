"""Operations on fields against the memory's bandwidth, hand-written loops and Eigen."""

import math
from dataclasses import dataclass

import markdown
from commands import output_of
from settings import Cube, Settings


@dataclass(frozen=True)
class Timing:
    """One line of bench_fields. Times are in seconds, and infinite where there is no program."""

    name: str
    arrays: int
    triad: float
    meshwave: float
    loop: float
    eigen: float

    def share_of_triad(self, seconds: float) -> str:
        """Of its bandwidth, counting each array once."""
        return f"{self.arrays / seconds / (3 / self.triad):.0%}" if math.isfinite(seconds) else "-"


def measure(settings: Settings, mesh: Cube, threads: int) -> list[Timing]:
    markdown.progress(f"bench_fields on {mesh} with {threads} threads")
    seconds = 0 if settings.is_quick else 3 if mesh.side > 100 else 0.5
    lines = output_of([settings.benchmark("fields"), mesh.side, threads, seconds]).splitlines()
    rows = (line.split("\t") for line in lines)
    return [Timing(name, int(arrays), *map(float, times)) for name, arrays, *times in rows]


def report_bandwidth(settings: Settings, mesh: Cube, threads: int) -> None:
    timings = measure(settings, mesh, threads)
    triad = 24e-9 * mesh.points / min(t.triad for t in timings)
    markdown.paragraph(
        f"Bandwidth on {mesh} doubles with {threads} thread(s), as a share of an OpenMP triad's "
        f"{markdown.figure(triad)} GB/s. Each array counts once, and Eigen uses one thread."
    )
    markdown.table(
        ["Operation", "meshwave", "Hand-written", "Eigen"],
        [[f"`{t.name}`", *map(t.share_of_triad, (t.meshwave, t.loop, t.eigen))] for t in timings],
    )


def microseconds(seconds: float) -> str:
    return markdown.figure(1e6 * seconds) if math.isfinite(seconds) else "-"


def report_times(settings: Settings, mesh: Cube) -> None:
    markdown.paragraph(f"Microseconds on {mesh} doubles with one thread.")
    markdown.table(
        ["Operation", "meshwave", "Hand-written", "Eigen", "meshwave / hand-written"],
        [
            [
                f"`{t.name}`",
                *map(microseconds, (t.meshwave, t.loop, t.eigen)),
                f"{t.meshwave / t.loop:.2f}",
            ]
            for t in measure(settings, mesh, 1)
        ],
    )


def report_poisson(settings: Settings) -> None:
    rows = []
    for mesh in (settings.mesh(512, 2), settings.mesh(64, 3), settings.mesh(128, 3)):
        command = [settings.benchmark("poisson"), 1, settings.rounds(30), *mesh.shape]
        names, times = zip(*(line.split("\t") for line in output_of(command).splitlines()))
        periodic, *walled = map(float, times)
        ratios = (f"{seconds / periodic:.2f}" for seconds in walled)
        rows.append([str(mesh), markdown.figure(1e3 * periodic), *ratios])
    markdown.paragraph("A Poisson solve on one thread, and with walls its time over that.")
    markdown.table(["Mesh", "Periodic, ms", *names[1:]], rows)


def report(settings: Settings) -> None:
    markdown.paragraph("### Operations on fields")
    for threads in settings.threads:
        report_bandwidth(settings, settings.mesh(256, 3), threads)
    report_times(settings, settings.mesh(32, 3))
    report_poisson(settings)
