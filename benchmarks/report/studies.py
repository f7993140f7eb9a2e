"""What a family of fields costs, and what a scan gains from a second thread."""

import json
import statistics
import tempfile
import time
from pathlib import Path

import markdown
from commands import BenchmarkError, output_of
from equations import run
from markdown import Row, figure
from settings import Cube, Settings

START = "0.1 + 0.05*cos(2*pi*x/Lx + {i})*cos(2*pi*y/Ly + 2*{i})"
GROWTH = "laplacian({eta}) + {eta} + 2*{eta}^3 - 3*{eta}*S"

SCAN = """
mesh = {shape = [64, 64], length = 48}
fields.c = {initial = "0.1*normal()", rhs = "laplacian(c^3 - c - laplacian(c))"}
time = {end = 50, step = 0.05}
diagnostics.spread = "mean(c^2)"
"""


def grains(mesh: Cube, count: int, is_family: bool) -> str:
    """Grain growth with so many order parameters."""
    lines = [f"mesh = {{shape = {list(mesh.shape)}, length = 64}}", "time = {end = 1, step = 0.02}"]
    lines += ['diagnostics.order = "mean(S)"', "output = {images = false, fields = ['S']}"]
    names = {"i": "eta[i]"} if is_family else {str(i): f"eta{i}" for i in range(count)}
    for i, eta in names.items():
        start, rhs = START.format(i=i), GROWTH.format(eta=eta)
        lines.append(f'fields."{eta}" = {{initial = "({start})/{count}^0.5", rhs = "{rhs}"}}')
    squares = " + ".join(f"{eta}^2" for eta in names.values())
    if is_family:
        lines.append(f"indices.i = {count}")
    lines.append(f'define.S = "sum(i, {squares})"' if is_family else f'define.S = "{squares}"')
    return "\n".join(lines)


def families_on(settings: Settings, mesh: Cube) -> Row:
    markdown.progress(f"families of 20 and 200 fields at {mesh}")
    texts = [grains(mesh, *each) for each in ((20, False), (20, True), (200, True))]
    rounds = [[run(settings, text) for text in texts] for _ in range(settings.rounds(5))]
    written, family, _ = rounds[0]
    if abs(written.first_diagnostic[-1] / family.first_diagnostic[-1] - 1) > 1e-12:
        raise BenchmarkError("a family differs from its equations written out")
    row = [1e3 * statistics.median(each[1].seconds / each[1].steps for each in rounds)]
    for i in (1, 2):
        row.append(statistics.median(each[i].seconds / each[i - 1].seconds for each in rounds))
    return [mesh, *map(figure, row)]


def families(settings: Settings) -> None:
    rows = [families_on(settings, settings.mesh(side, 2)) for side in (16, 32, 128)]
    markdown.paragraph("### The time of a step of grain growth, on one thread")
    markdown.table(["Mesh", "A family of 20, ms", "Over 20 written out", "200 over 20"], rows)


def scan(settings: Settings, threads: int, draws: str) -> tuple[float, object]:
    """The seconds of the whole process, and the means."""
    with tempfile.TemporaryDirectory(dir=settings.build) as name:
        Path(name, "scan.toml").write_text(SCAN)
        command = [settings.meshwave, "run", "scan.toml", "--device=cpu", "--json"]
        command += [f"--threads={threads}", f"--set=output.images={draws}"]
        command.append(f"--set=scan.seeds={4 if settings.is_quick else 100}")
        began = time.perf_counter()
        report = json.loads(output_of(command, folder=Path(name)))
        return time.perf_counter() - began, report["scan"]


def scans(settings: Settings) -> None:
    rows: list[Row] = []
    for draws in ("true", "false"):
        markdown.progress(f"a scan with output.images = {draws}")
        times = []
        for _ in range(settings.rounds(3)):
            (one, means), (two, again) = (scan(settings, threads, draws) for threads in (1, 2))
            if means != again:
                raise BenchmarkError("a scan's result depends on its threads")
            times.append((one, two, one / two))
        rows.append(
            [draws, *(figure(statistics.median(each)) for each in zip(*times, strict=True))]
        )
    markdown.paragraph("### A scan of 100 small Cahn-Hilliard runs")
    markdown.table(["`output.images`", "One thread, s", "Two threads, s", "Speed-up"], rows)


def report(settings: Settings) -> None:
    families(settings)
    scans(settings)
