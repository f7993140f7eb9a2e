"""The figures of bench_planning."""

import json

import markdown
from commands import output_of
from settings import Settings


def report(settings: Settings) -> None:
    markdown.progress("bench_planning")
    command = [settings.benchmark("planning"), "--benchmark_format=json"]
    if settings.is_quick:
        command.append("--benchmark_min_time=0.01")
    results = json.loads(output_of(command))["benchmarks"]
    markdown.paragraph("### Launch planning")
    markdown.table(
        ["Benchmark", "Time"],
        [
            [f"`{r['name']}`", f"{markdown.figure(r['real_time'])} {r['time_unit']}"]
            for r in results
        ],
    )
