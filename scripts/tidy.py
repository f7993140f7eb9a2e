"""Runs clang-tidy on C++ sources, with the files of one folder joined into one translation unit.

Most of clang-tidy's time goes on library headers. This way it parses them once for a folder instead
of once for a file, and tidy_plugin.cpp keeps the checks out of them. Files that do not compile
together, as when two keep the same name in an unnamed namespace, are halved until they do.
"""

import argparse
import json
import re
import shlex
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
PLUGIN_SOURCE = ROOT / "scripts" / "tidy_plugin.cpp"
PLUGIN = BUILD / "tidy_plugin.so"
PLUGIN_FLAGS = ("-std=c++17", "-DNDEBUG", "-isystem", "/usr/lib/llvm-19/include")

# The static analyser passes over included sources unless the main file's name holds these words.
JOINED_NAME = "UnifiedSource.cpp"

# The analyser's default budget of 225000 steps for a function goes mostly on library code. In a
# test any budget goes on GoogleTest's macros, so there it follows no calls.
ANALYSER_OPTIONS = "max-nodes=10000"
ANALYSER_OPTIONS_FOR_TESTS = f"{ANALYSER_OPTIONS},ipa=none"

# These checks look only at the main file, so they would miss what they are for in an included one.
# A file with a line that they could object to gets a pass of its own with them alone.
MAIN_FILE_CHECKS = "misc-unused-using-decls,misc-unused-alias-decls"
MAIN_FILE_LINE = re.compile(r"^\s*(using (?!namespace)[\w:]+;|namespace \w+ = )", re.MULTILINE)


@dataclass(frozen=True)
class Unit:
    """Sources that are compiled with the same flags."""

    files: tuple[Path, ...]
    flags: tuple[str, ...]


def flags_of(command: str) -> tuple[str, ...]:
    """A compiler's command line without the compiler, the source and the output."""
    words = shlex.split(command)[1:]
    for option in ("-o", "-c"):
        at = words.index(option)
        del words[at : at + 2]
    # Warnings and optimisation are the real compiler's job.
    return tuple(word for word in words if not word.startswith(("-W", "-fsched", "-O")))


def compile_commands() -> dict[Path, str]:
    """By source. One that the build joins to others has the command of them all."""
    commands = {}
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        file = Path(entry["file"])
        is_joined = "Unity" in file.parts
        for source in re.findall(r'#include "(.*)"', file.read_text()) if is_joined else [file]:
            commands[Path(source).resolve()] = entry["command"]
    return commands


def units_of(sources: list[Path]) -> list[Unit]:
    """The sources by folder and flags, the most work first."""
    commands = compile_commands()
    groups: dict[tuple[Path, tuple[str, ...]], list[Path]] = defaultdict(list)
    for source in sources:
        if source in commands:
            # Two programs cannot share a unit, so one in examples/ or benchmarks/ stands alone.
            alone = "int main(" in source.read_text() and not source.is_relative_to(ROOT / "src")
            groups[source if alone else source.parent, flags_of(commands[source])].append(source)
        elif source == PLUGIN_SOURCE:
            groups[source.parent, PLUGIN_FLAGS].append(source)
        else:
            print(f"{source.relative_to(ROOT)}: skipped, since this build does not compile it")
    units = [Unit(tuple(files), flags) for (_, flags), files in groups.items()]
    return sorted(units, key=lambda unit: -sum(file.stat().st_size for file in unit.files))


def build_plugin() -> None:
    if not PLUGIN.exists() or PLUGIN.stat().st_mtime < PLUGIN_SOURCE.stat().st_mtime:
        command = ["g++", "-shared", "-fPIC", *PLUGIN_FLAGS, str(PLUGIN_SOURCE), "-o", str(PLUGIN)]
        subprocess.run(command, check=True)


def tidy(source: Path, unit: Unit, checks: str = "") -> str:
    """What clang-tidy objects to, or nothing. `checks` amends the list in .clang-tidy."""
    command = ["clang-tidy-19", "--quiet", f"--config-file={ROOT / '.clang-tidy'}"]
    command += [f"--load={PLUGIN}", f"--checks={checks}"]
    command += [str(source), "--", *unit.flags]
    is_test = unit.files[0].is_relative_to(ROOT / "tests")
    options = ANALYSER_OPTIONS_FOR_TESTS if is_test else ANALYSER_OPTIONS
    command += ["-Xclang", "-analyzer-config", "-Xclang", options]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode == 0:
        return ""
    return result.stdout or f"{result.stderr}clang-tidy ended with status {result.returncode}\n"


def faults_in(unit: Unit) -> str:
    if len(unit.files) == 1:
        return tidy(unit.files[0], unit)

    with tempfile.TemporaryDirectory() as folder:
        joined = Path(folder, JOINED_NAME)
        lines = (f'#include "{f}"  // NOLINT(bugprone-suspicious-include)\n' for f in unit.files)
        joined.write_text("".join(lines))
        faults = tidy(joined, unit)

    if "[clang-diagnostic-error]" in faults:
        clash = next(line for line in faults.splitlines() if "[clang-diagnostic-error]" in line)
        print(f"Splitting {len(unit.files)} files, which is slower, because of {clash}")
        middle = len(unit.files) // 2
        halves = (unit.files[:middle], unit.files[middle:])
        return "".join(faults_in(Unit(half, unit.flags)) for half in halves)

    for file in unit.files:
        if MAIN_FILE_LINE.search(file.read_text()):
            faults += tidy(file, unit, f"-*,{MAIN_FILE_CHECKS}")
    return faults


def is_clean(unit: Unit) -> bool:
    began = time.monotonic()
    faults = faults_in(unit)
    folder = unit.files[0].parent.relative_to(ROOT)
    print(f"{faults}  {folder}: {len(unit.files)} in {time.monotonic() - began:.0f} s", flush=True)
    return not faults


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("sources", type=Path, nargs="+")
    arguments = parser.parse_args()

    build_plugin()
    units = units_of([source.resolve() for source in arguments.sources])
    with ThreadPoolExecutor(arguments.jobs) as pool:
        verdicts = list(pool.map(is_clean, units))
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
