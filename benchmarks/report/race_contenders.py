"""The problems of benchmarks/race, and the programs that solve them."""

import copy
import ctypes
import json
import re
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

import h5py
import numpy as np
from commands import BenchmarkError, Command, output_of
from numpy.typing import NDArray
from peer_programs import SOURCES, NotInstalledError, version_of
from settings import Settings

# Raw doubles, x fastest. Complex values are interleaved, which leaves the L2 norm as it is.
Values: TypeAlias = NDArray[np.float64]

# The title of each, and the fewest equal steps of ETDRK4 that reach an error of 1e-5. They hold for
# every peer, since all have the scheme of Cox and Matthews. exponax's lower orders cost more.
PROBLEMS = {
    "cahn_hilliard": ("Cahn-Hilliard", 1700),
    "gross_pitaevskii": ("Gross-Pitaevskii", 612),
    "navier_stokes": ("Navier-Stokes", 318),
    "swift_hohenberg": ("Swift-Hohenberg", 1635),
}


@dataclass(frozen=True)
class Answer:
    values: Values
    seconds: float
    summary: dict[str, Any] = field(default_factory=dict)

    def error(self, exact: Values) -> float:
        """Relative, in the L2 norm. It is infinite after a blow-up."""
        with np.errstate(all="ignore"):
            error = float(np.linalg.norm(self.values - exact) / np.linalg.norm(exact))
        return error if np.isfinite(error) else np.inf


class Problem:
    """An input file, and meshwave's runs of it."""

    def __init__(self, settings: Settings, name: str) -> None:
        self.name = name
        self.title, self.steps = PROBLEMS[name]
        self._settings = settings
        self._file = SOURCES.parent / "race" / f"{name}.toml"
        self.text = self._file.read_text()
        self.side = settings.mesh(int(self._number("shape")), 2).side
        self.length, self.end = self._number("length"), self._number("end")
        self._changes = []
        if settings.is_quick:
            self.length, self.end = min(self.length, self.side), self.end / 10
            self._changes = [f"mesh.shape={[self.side] * 2}", f"mesh.length={self.length}"]
            self._changes += ["mesh.check=false", f"time.end={self.end}"]
        self.start = self._run("time.end=1e-6", "snapshots/000000.h5").values

    def solve(self, tolerance: float) -> Answer:
        return self._run(f"time.tolerance={tolerance}", "final.h5")

    def _number(self, key: str) -> float:
        return float(re.findall(rf"(?m)^{key} = \[?([\d.]+)", self.text)[0])

    def _run(self, change: str, snapshot: str) -> Answer:
        command = [self._settings.meshwave, "run", self._file, "--device=cpu", "--threads=1"]
        for each in (*self._changes, change):
            command += ["--set", each]
        with tempfile.TemporaryDirectory(dir=self._settings.build) as folder:
            summary = json.loads(output_of([*command, "--json", "--out", folder]))
            with h5py.File(Path(folder) / snapshot) as file:
                values = file["fields/u"][:].ravel().view(np.float64)
        return Answer(values, summary["seconds"]["stepping"], summary)


@dataclass(frozen=True)
class Peer:
    """A program that prints the seconds of its steps, and then what it ran on."""

    title: str
    description: str
    command: Command
    engine: str
    folder: Path
    variables: dict[str, str] = field(default_factory=dict)

    def solve(self, problem: Problem, steps: int) -> Answer:
        task = [problem.name, problem.side, problem.length, problem.end, steps]
        with tempfile.TemporaryDirectory(dir=self.folder) as folder:
            start, final = Path(folder) / "start", Path(folder) / "final"
            problem.start.tofile(start)
            output = output_of([*self.command, *task, start, final], self.variables)
            seconds, engine = output.splitlines()[-2:]
            if self.engine not in engine:
                raise BenchmarkError(f"{self.title} ran on {engine}, and not on {self.engine}.")
            return Answer(np.fromfile(final), float(seconds))


def fftw(settings: Settings) -> Peer:
    description = "hand-written, with measured plans"
    return Peer("FFTW", description, [settings.benchmark("race")], "libfftw3", settings.build)


class MklVersion(ctypes.Structure):
    _fields_ = (("numbers", ctypes.c_int * 3), ("texts", ctypes.c_char_p * 4))


def describe_mkl(library: Path) -> str:
    """Names the kernels, because on processors of other makers it may choose generic ones."""
    version = MklVersion()
    ctypes.CDLL(str(library)).MKL_Get_Version(ctypes.byref(version))
    _, build, processor, _ = version.texts
    return f'{version.numbers[0]}, build {build.decode()}, with kernels for "{processor.decode()}"'


def mkl(settings: Settings) -> Peer:
    """The very same program, since MKL has FFTW's interface."""
    found = sorted(settings.mkl.glob("lib/**/libmkl_rt.so*")) if settings.mkl else []
    if not found:
        raise NotInstalledError(
            "MKL. Run `python3 -m venv DIR && DIR/bin/pip install mkl`, and pass `--mkl DIR`."
        )
    variables = {"LD_PRELOAD": str(found[0]), "MKL_THREADING_LAYER": "sequential"}
    command = [settings.benchmark("race")]
    return Peer("MKL", describe_mkl(found[0]), command, "libmkl_rt", settings.build, variables)


def exponax(settings: Settings) -> Peer:
    python = settings.exponax / "bin" / "python" if settings.exponax else None
    if not python or not (version := version_of("exponax", python)):
        raise NotInstalledError(
            "exponax. Run `python3 -m venv DIR && DIR/bin/pip install exponax`, "
            "and pass `--exponax DIR`."
        )
    description = f"{version}, on JAX {version_of('jax', python)}"
    command = [python, "-B", SOURCES / "with_exponax.py"]
    return Peer("exponax", description, command, "cpu", settings.build)


PEERS: dict[str, Callable[[Settings], Peer]] = {"fftw": fftw, "mkl": mkl, "exponax": exponax}


def reference(settings: Settings, problem: Problem, legs: list[tuple[float, int]]) -> Values:
    """FFTW's answer after legs, each with its share of the time and its steps. A full run keeps it
    in the build folder."""
    label = "_".join(str(steps) for _, steps in legs)
    record = settings.build / "race" / f"{problem.name}_{label}.npz"
    if record.exists() and not settings.is_quick:
        with np.load(record) as kept:
            # Another build may round the start differently.
            if kept["text"] == problem.text and abs(kept["start"] - problem.start).max() < 1e-13:
                return np.asarray(kept["final"])
    leg = copy.copy(problem)
    for share, steps in legs:
        leg.end = share * problem.end
        leg.start = final = fftw(settings).solve(leg, steps).values
    if not settings.is_quick:
        record.parent.mkdir(exist_ok=True)
        np.savez(record, text=problem.text, start=problem.start, final=final)
    return final
