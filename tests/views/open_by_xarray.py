"""Usage: open_by_xarray.py PROGRAM

Runs the program, and holds what each of xarray's engines finds in run.nc against the exact answer.
Also has the program read arrays as NumPy saves them. Exits with 77 if a module is not installed.
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from read_back import module

np = module("numpy")
xarray = module("xarray")
ENGINES = [module(name).__name__.lower() for name in ("netCDF4", "h5netcdf")]

DECAY = """
mesh = {shape = [8, 6], length = "2*pi"}
indices.i = 2
parameters.D = 1
fields."c[i]" = {initial = "cos((i + 1)*x)*sin(y)", rhs = "D*laplacian(c[i])"}
fields.psi = {type = "complex", initial = "exp(I*x)", rhs = "I*psi"}
fields.clock = {global = true, initial = 0, rhs = 1}
define = {profile = "mean(c[0]^2, x)", slope = "grad(c[0])"}
time = {end = 1, step = 0.25}
diagnostics = {"peak[i]" = "at(c[i], [0, pi/2])", clock = "clock"}
output = {every = 0.5, images = false, fields = ["c", "psi", "clock", "profile", "slope"]}
"""


def start(folder: Path, text: str, *settings: str) -> "subprocess.Popen[bytes]":
    (folder / "in.toml").write_text(text, encoding="utf-8")
    command = [sys.argv[1], "run", "in.toml", "--quiet", "--overwrite", "--device", "cpu"]
    return subprocess.Popen(command + [f"--set={each}" for each in settings], cwd=folder)


def opened(folder: Path) -> Iterator[Any]:
    for engine in ENGINES:
        with xarray.open_dataset(folder / "run.nc", engine=engine) as dataset:
            yield dataset


def expect(found: Any, exact: Any, *dimensions: str) -> None:
    assert found.dims == dimensions, found.dims
    error = abs(found - exact).max(skipna=False)
    assert error < 1e-13, f"{found.name} errs by {float(error)}"


def a_scan_has_every_value_at_its_coordinates(folder: Path) -> None:
    assert start(folder, DECAY, "scan={parameters = {D = [0.5, 2]}, seeds = 2}").wait() == 0
    for d in opened(folder / "in.out"):
        assert d.attrs["status"] == "done" and "laplacian" in d.attrs["input"]
        assert [list(d[name]) for name in ("D", "seed", "time")] == [[0.5, 2], [0, 1], [0, 0.5, 1]]
        rate, runs = d.D * ((d.i + 1) ** 2 + 1), ("D", "seed")
        c = np.exp(-rate * d.time) * np.cos((d.i + 1) * d.x) * np.sin(d.y)
        expect(d.c, c, *runs, "time", "i", "y", "x")
        expect(d.psi_real + 1j * d.psi_imag, np.exp(1j * (d.x + d.time)), *runs, "time", "y", "x")
        expect(d.profile, (c.sel(i=0) ** 2).mean("x"), *runs, "time", "y")
        slope = np.exp(-2 * d.D * d.time) * np.cos(d.x) * np.cos(d.y)
        expect(d.slope_y, slope, *runs, "time", "y", "x")
        expect(d.clock, d.time, *runs, "time")
        expect(d.clock_diagnostic, d.t, *runs, "t")
        expect(d.peak, np.exp(-rate * d.t), *runs, "t", "i")
        expect(d.peak_final, np.exp(-rate), *runs, "i")


def a_large_variable_is_found_in_a_folder_that_has_moved(folder: Path) -> None:
    assert start(folder, DECAY, "mesh.shape=[640, 600]", "output.fields=[c]").wait() == 0
    moved = (folder / "in.out").rename(folder / "elsewhere")
    assert (moved / "run.nc").stat().st_size < 1 << 20
    for d in opened(moved):
        exact = np.exp(-5 * d.time) * np.cos(2 * d.x) * np.sin(d.y)
        expect(d.c.sel(i=1), exact, "time", "y", "x")


def the_file_is_whole_after_a_kill(folder: Path) -> None:
    run = start(folder, DECAY, "time.end=1e6")
    while run.poll() is None and not (folder / "in.out/snapshots/000020.h5").exists():
        time.sleep(0.01)
    run.kill()
    run.wait()
    for d in opened(folder / "in.out"):
        assert d.attrs["status"] == "running" and np.isnan(d.clock_final)
        expect(d.clock, d.time, "time")


def arrays_are_read_as_numpy_saves_them(folder: Path) -> None:
    values = np.arange(48).reshape(6, 8)
    forms = {"plain": values, "swapped": values.astype(">f4"), "tiny": values.astype("u1")}
    forms["columns"] = np.asfortranarray(values, float)
    for name, array in forms.items():
        np.save(folder / name, array)
    data = [f"data.{name}.file={name}.npy" for name in forms]
    assert start(folder, DECAY, *data, f"output.fields={list(forms)}").wait() == 0
    for d in opened(folder / "in.out"):
        for name in forms:
            expect(d[name], values, "time", "y", "x")


if __name__ == "__main__":
    for check in (
        a_scan_has_every_value_at_its_coordinates,
        a_large_variable_is_found_in_a_folder_that_has_moved,
        the_file_is_whole_after_a_kill,
        arrays_are_read_as_numpy_saves_them,
    ):
        with tempfile.TemporaryDirectory() as scratch:
            check(Path(scratch))
