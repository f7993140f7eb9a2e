"""Whole runs of PSCF's input files, by meshwave and by pscf_pc in turns."""

import re
import shutil
import statistics
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import markdown
from commands import BenchmarkError, Command, output_of
from markdown import Row, figure
from settings import Settings


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_mib: float
    free_energy: float


def dimension_of(case: Path) -> int:
    mesh = re.search(r"\bmesh((?:\s+\d+)+)", (case / "param").read_text())
    if mesh is None:
        raise BenchmarkError(f"{case / 'param'} names no mesh")
    return len(mesh[1].split())


def run_in_a_copy(case: Path, program: Command, scratch: Path) -> Run:
    with tempfile.TemporaryDirectory(dir=scratch) as name:
        folder = Path(name) / "case"
        shutil.copytree(case, folder, copy_function=shutil.copyfile)
        for each in (folder, *folder.rglob("*")):
            each.chmod(0o700)
        (folder / "out").mkdir(exist_ok=True)
        command = [*program, "-d", dimension_of(case), "-p", "param", "-c", "command"]
        start = time.perf_counter()
        log = output_of(["time", "--format=%M", "--output=peak_kib", *command], folder=folder)
        seconds = time.perf_counter() - start
        energies = re.findall(r"fHelmholtz\s+(\S+)", log)
        if not energies:
            raise BenchmarkError(f"{program[0]} gave no free energy for {case}")
        return Run(seconds, int((folder / "peak_kib").read_text()) / 1024, float(energies[-1]))


def compare(settings: Settings, pscf: Path, case: Path) -> dict[int, tuple[float, Row]]:
    """For each thread count, the speed-up and a row of the table."""
    theirs: list[Run] = []
    ours: dict[int, list[Run]] = {threads: [] for threads in settings.threads}
    for _ in range(settings.rounds(3)):
        markdown.progress(f"{case.name}, with pscf_pc and meshwave")
        theirs.append(run_in_a_copy(case, [pscf], settings.build))
        for threads, runs in ours.items():
            program = [settings.meshwave, "pscf", "--device", "cpu", "--threads", threads]
            runs.append(run_in_a_copy(case, program, settings.build))

    results: dict[int, tuple[float, Row]] = {}
    for threads, runs in ours.items():
        difference = abs(runs[0].free_energy - theirs[0].free_energy)
        # Each may be off by ten times the file's tolerance, which in PSCF's examples is up to 1e-6.
        if not difference < 2e-5:
            raise BenchmarkError(f"the free energies of {case} differ by {difference:.1e}")
        ratio = statistics.median(a.seconds / b.seconds for a, b in zip(theirs, runs, strict=True))
        seconds = [
            figure(statistics.median(run.seconds for run in each)) for each in (runs, theirs)
        ]
        peaks = [f"{max(run.peak_mib for run in each):.0f}" for each in (runs, theirs)]
        row = [case.name, threads, *seconds, figure(ratio), *peaks, f"{difference:.0e}"]
        results[threads] = (ratio, row)
    return results


def report(settings: Settings) -> None:
    markdown.paragraph("### Whole SCFT runs against pscf_pc, which has one thread")
    if settings.pscf is None or not settings.pscf_cases:
        markdown.paragraph("SKIPPED: give --pscf and at least one --pscf-case.")
        return
    cases = [compare(settings, settings.pscf, case) for case in settings.pscf_cases]
    rows: list[Row] = []
    for threads in settings.threads:
        rows += [case[threads][1] for case in cases]
        mean = statistics.geometric_mean(case[threads][0] for case in cases)
        rows.append(["geometric mean", threads, "", "", f"**{figure(mean)}**", "", "", ""])
    header = ["Case", "Threads", "meshwave, s", "PSCF, s", "Speed-up", "meshwave, MiB", "PSCF, MiB"]
    markdown.table([*header, "Difference in f"], rows)
