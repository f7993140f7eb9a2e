"""Runs other programs."""

import os
import shlex
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

Command = Sequence[object]


class BenchmarkError(Exception):
    """A program failed or gave a wrong answer, so there is no figure."""


def words(command: Command) -> list[str]:
    return [str(word) for word in command]


def failure(command: Command, output: str) -> BenchmarkError:
    return BenchmarkError(f"this failed: {shlex.join(words(command))}\n{output}".rstrip())


def output_of(
    command: Command, variables: Mapping[str, str] | None = None, folder: Path | None = None
) -> str:
    result = subprocess.run(
        words(command),
        env={**os.environ, **(variables or {})},
        cwd=folder,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )
    if result.returncode != 0:
        raise failure(command, result.stdout + result.stderr)
    return result.stdout.strip()
