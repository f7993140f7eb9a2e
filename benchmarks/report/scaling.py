"""How the time per point grows with the mesh."""

import statistics

import markdown
from markdown import Row, figure
from settings import Settings
from turns import STEP, Stepper, median_ratio, take_turns


def report(settings: Settings) -> None:
    small, large = settings.mesh(128, 3), settings.mesh(288, 3)
    program = settings.benchmark("turns")
    rows: list[Row] = []
    for threads in settings.threads:
        markdown.progress(f"{small} and {large}, threads: {threads}")
        with (
            Stepper([program, small.argument, threads, STEP]) as on_small,
            Stepper([program, large.argument, threads, STEP]) as on_large,
        ):
            # The first step fills the tables. Later turns are of about equal length.
            take_turns([(on_small, 1), (on_large, 1)], rounds=1)
            turns = [(on_small, large.points // small.points), (on_large, 1)]
            small_seconds, large_seconds = take_turns(turns, settings.rounds(7))
        small_ns = [1e9 * seconds / small.points for seconds in small_seconds]
        large_ns = [1e9 * seconds / large.points for seconds in large_seconds]
        medians = (figure(statistics.median(ns)) for ns in (small_ns, large_ns))
        rows.append([threads, *medians, f"{median_ratio(large_ns, small_ns):.2f}"])
    markdown.paragraph("### Time per point and step: Cahn-Hilliard")
    markdown.table(["Threads", f"{small}, ns", f"{large}, ns", "Growth"], rows)
