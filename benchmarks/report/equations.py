"""What walls, noise, checks and error control cost or save, in whole runs on one thread."""

import csv
import json
import re
import statistics
import tempfile
from dataclasses import dataclass
from pathlib import Path

import markdown
from commands import BenchmarkError, output_of
from markdown import Row, figure
from settings import Settings

QUENCH = """
[fields.c]
initial = "0.1*normal()"
rhs = "laplacian(c^3 - c - laplacian(c))"
[time]
step = 0.1
tolerance = false
end = 4.0
"""

VARIANTS = {
    "Neumann walls": "mesh.boundary=neumann",
    "Dirichlet walls": "mesh.boundary=dirichlet",
    "Conserved noise": "fields.c.noise={variance=0.001, conserved=true}",
}


@dataclass(frozen=True)
class Run:
    seconds: float
    steps: int
    first_diagnostic: list[float]


def run(settings: Settings, text: str, *changes: str) -> Run:
    with tempfile.TemporaryDirectory(dir=settings.build) as name:
        folder = Path(name)
        (folder / "problem.toml").write_text(text)
        command = [
            settings.meshwave,
            "run",
            "problem.toml",
            "--device=cpu",
            "--threads=1",
            "--json",
        ]
        for change in changes:
            command += ["--set", change]
        result = json.loads(output_of(command, folder=folder))
        with (folder / "problem.out" / "diagnostics.csv").open() as file:
            rows = list(csv.reader(file))[1:]
        values = [float(row[1]) for row in rows if len(row) > 1]
        return Run(result["seconds"]["stepping"], result["steps"], values)


def walls_and_noise(settings: Settings) -> None:
    rows: list[Row] = []
    for mesh in (settings.mesh(512, 2), settings.mesh(64, 3)):
        markdown.progress(f"walls and noise at {mesh}")
        text = f"[mesh]\nshape = {list(mesh.shape)}\nlength = {mesh.side}\ncheck = false\n{QUENCH}"
        ratios: dict[str, list[float]] = {change: [] for change in VARIANTS.values()}
        for _ in range(settings.rounds(5)):
            plain = run(settings, text).seconds
            for change, found in ratios.items():
                found.append(run(settings, text, change).seconds / plain)
        rows.append([mesh, *(f"{statistics.median(each):.2f}" for each in ratios.values())])
    markdown.paragraph("### The time of a Cahn-Hilliard step, over that of a plain periodic one")
    markdown.table(["Mesh", *VARIANTS], rows)


def checks_on_steps(settings: Settings) -> None:
    # With the rounds of each. Those in 1D last under a tenth of a second, and scatter more.
    examples = dict.fromkeys(("cahn_hilliard", "gray_scott", "turbulence_2d", "model_b"), 7)
    examples |= dict.fromkeys(("nls_soliton", "kuramoto_sivashinsky"), 41)
    ratios = []
    for name, rounds in examples.items():
        markdown.progress(f"the checks on the steps of {name}")
        text = output_of([settings.meshwave, "example", name])
        common = ["output.images=false", *(["time.end=2"] if settings.is_quick else [])]
        found = []
        for _ in range(settings.rounds(rounds)):
            unchecked = run(settings, text, *common, "time.tolerance=false")
            checked = run(settings, text, *common)
            # The two round differently, and later on chaos makes that large.
            pairs = list(zip(checked.first_diagnostic, unchecked.first_diagnostic, strict=True))[
                :20
            ]
            if checked.steps != unchecked.steps or any(abs(a - b) > 1e-12 for a, b in pairs):
                raise BenchmarkError(f"the checks changed the result of {name}")
            found.append(checked.seconds / unchecked.seconds)
        ratios.append(f"{statistics.median(found):.3f}")
    markdown.paragraph("### The time of an example's steps, over that with `tolerance = false`")
    markdown.table([f"`{name}`" for name in examples], [[*ratios]])


def error_control(settings: Settings) -> None:
    text = output_of([settings.meshwave, "example", "pfhub_1b"])
    text = re.sub(r"(?m)^tolerance\b.*$", "", text)
    gap = 5
    common = [f"time.end={20 if settings.is_quick else 1000}", f"output.diagnostics_every={gap}"]
    common.append("output.every=1000")
    markdown.progress("PFHub 1b, with error control and with fixed steps")
    exact = run(settings, text, *common, "time.tolerance=1e-7").first_diagnostic

    def error_of(found: Run) -> float:
        return max(abs(a / b - 1) for a, b in zip(found.first_diagnostic, exact, strict=True))

    def fixed_with(steps: int) -> Run:
        return run(settings, text, *common, f"time.step={gap / steps}", "time.tolerance=false")

    rows: list[Row] = []
    for tolerance in (1e-4, 1e-5):
        controlled = run(settings, text, *common, f"time.tolerance={tolerance}")
        # The fewest steps between rows that are as accurate, approached from below.
        steps, fixed = 10, fixed_with(10)
        while (excess := error_of(fixed) / error_of(controlled)) > 1:
            steps = max(steps + 1, int(steps * excess ** (1 / 2.6)))
            if steps > 1000:
                raise BenchmarkError("no fixed step is as accurate as the controlled one")
            fixed = fixed_with(steps)
        row: list[object] = [f"{tolerance:.0e}"]
        for each in (controlled, fixed):
            row += [each.steps, f"{error_of(each):.1e}", figure(each.seconds)]
        rows.append([*row, figure(fixed.seconds / controlled.seconds)])
    markdown.paragraph("### PFHub 1b to t = 1000: error control against the fixed step as accurate")
    columns = ["Steps", "Error", "Seconds"]
    markdown.table(["Tolerance", *columns, *(f"Fixed: {c.lower()}" for c in columns), "Gain"], rows)


def report(settings: Settings) -> None:
    walls_and_noise(settings)
    checks_on_steps(settings)
    error_control(settings)
