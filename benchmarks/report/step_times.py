"""The sections that bench_steps measures. It interleaves the contenders and compares answers."""

import json
import statistics
from dataclasses import dataclass

import machine
import markdown
from commands import output_of
from markdown import Row, figure
from settings import Cube, Settings


@dataclass(frozen=True)
class Timing:
    """One line of bench_steps. The ratio and the difference are to the first contender."""

    name: str
    ms: float
    best_ms: float
    ratio: float
    setup_s: float
    difference: float


def time_steps(
    settings: Settings,
    workload: str,
    mesh: Cube,
    threads: int,
    contenders: list[str],
    rounds: int = 15,
    simd: str | None = None,
) -> list[Timing]:
    markdown.progress(f"{workload} {mesh}, threads: {threads}, {' and '.join(contenders)}")
    command = [settings.benchmark("steps"), "--rounds", settings.rounds(rounds)]
    output = output_of(
        [*command, workload, mesh.argument, threads, *contenders],
        {"MESHWAVE_SIMD": simd} if simd else None,
    )
    return [Timing(**json.loads(line)) for line in output.splitlines()]


def comparison_cells(faster: Timing, slower: Timing) -> Row:
    return [figure(faster.ms), figure(slower.ms), f"{slower.ratio:.2f}", f"{slower.difference:.0e}"]


def fftw_table(settings: Settings, simd: str | None) -> None:
    """With a forced instruction set, only the rows of the geometric mean are timed."""
    rows: list[Row] = []

    def add_row(title: str, workload: str, mesh: Cube, threads: int, rounds: int = 15) -> float:
        contenders = ["meshwave", "fftw"]
        ours, theirs = time_steps(settings, workload, mesh, threads, contenders, rounds, simd)
        rows.append([title, mesh, threads, *comparison_cells(ours, theirs)])
        return theirs.ratio

    meshes = [settings.mesh(512, 2), *(settings.mesh(side, 3) for side in (64, 96, 128))]
    for threads in settings.threads:
        ratios = [add_row("Cahn-Hilliard", "cahn_hilliard", mesh, threads) for mesh in meshes]
        mean = statistics.geometric_mean(ratios)
        rows.append(["Cahn-Hilliard", "geometric mean", threads, "", "", f"**{mean:.2f}**", ""])
        if simd is None:
            for mesh in (settings.mesh(202, 2), settings.mesh(66, 3)):
                add_row("Cahn-Hilliard", "cahn_hilliard", mesh, threads)
            add_row("Taylor-Green", "taylor_green", settings.mesh(128, 3), threads, rounds=9)
            for mesh in (settings.mesh(256, 2), settings.mesh(512, 2)):
                add_row("Gross-Pitaevskii", "gross_pitaevskii", mesh, threads)
    markdown.table(
        ["Problem", "Mesh", "Threads", "meshwave, ms", "FFTW, ms", "Speed-up", "Difference"], rows
    )


def against_fftw(settings: Settings) -> None:
    markdown.paragraph("### A step against hand-written FFTW programs")
    fftw_table(settings, None)
    if (simd := machine.instruction_set(settings)) == "avx512":
        markdown.paragraph("With `MESHWAVE_SIMD=avx2`, which does not restrict the FFTW program:")
        fftw_table(settings, "avx2")
    else:
        markdown.paragraph(f"meshwave used {simd}, so there is no run with AVX2 forced.")


def precision(settings: Settings) -> None:
    mesh = settings.mesh(128, 3)
    rows: list[Row] = []
    for threads in settings.threads:
        timings = time_steps(settings, "cahn_hilliard", mesh, threads, ["meshwave", "single"])
        double, single = timings
        times = figure(single.ms), figure(double.ms)
        rows.append([threads, *times, f"{1 / single.ratio:.2f}", f"{single.difference:.0e}"])
    markdown.paragraph(f"### A step in single precision: Cahn-Hilliard at {mesh}")
    markdown.table(["Threads", "Single, ms", "Double, ms", "Speed-up", "Difference"], rows)


def setup(settings: Settings) -> None:
    mesh = settings.mesh(128, 3)
    rows: list[Row] = []
    for threads in settings.threads:
        seconds = [
            time_steps(settings, "cahn_hilliard", mesh, threads, ["meshwave"], rounds=1)[0].setup_s
            for _ in range(settings.rounds(3))
        ]
        rows.append([threads, figure(statistics.median(seconds))])
    markdown.paragraph(f"### Set-up: Cahn-Hilliard at {mesh}")
    markdown.table(["Threads", "Seconds to the end of the first step"], rows)
