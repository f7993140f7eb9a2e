"""Describes the machine and the build."""

import json
import os
import re
from pathlib import Path

import markdown
from commands import output_of
from settings import Settings


def instruction_set(settings: Settings) -> str:
    """The one that meshwave uses: the widest, unless MESHWAVE_SIMD is set."""
    return cpu_description(settings).split(", ")[-1]


def cpu_description(settings: Settings) -> str:
    devices = json.loads(output_of([settings.meshwave, "devices", "--json"]))["devices"]
    return next(str(device["description"]) for device in devices if device["name"] == "cpu")


def caches() -> str:
    def describe(cache: Path) -> str:
        level, size = ((cache / name).read_text().strip() for name in ("level", "size"))
        return f"L{level} {size.replace('K', ' KiB')}"

    found = sorted(Path("/sys/devices/system/cpu/cpu0/cache").glob("index*/size"))
    holding_data = [s.parent for s in found if "Instruction" not in s.with_name("type").read_text()]
    return ", ".join(map(describe, holding_data)) or "unknown"


def compiler(settings: Settings) -> str:
    cache = (settings.build / "CMakeCache.txt").read_text()
    path = re.findall(r"^CMAKE_CXX_COMPILER:\w+=(.*)$", cache, re.MULTILINE)[0]
    return output_of([path, "--version"]).splitlines()[0]


def report(settings: Settings) -> None:
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    markdown.paragraph("### Machine")
    markdown.table(
        ["Part", "Description"],
        [
            ["Processor", cpu_description(settings)],
            ["Caches", caches()],
            ["Memory", f"{memory / 2**30:.0f} GiB"],
            ["Compiler", compiler(settings)],
            ["FFTW", output_of(["pkg-config", "--modversion", "fftw3"])],
            ["Program", output_of([settings.meshwave, "--version"])],
        ],
    )
