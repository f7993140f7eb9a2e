"""The race to a final field with a relative L2 error of 1e-5, in double precision on one thread.

A peer starts from meshwave's start, takes the fewest equal steps that meet the error, and times its
loop alone. meshwave gets the loosest tolerance of 1e-2, 10^-2.5, 1e-3 ... that meets it, and its
time includes choosing a scheme and filling tables. The right answer is FFTW's with three times the
steps.
"""

import statistics

import markdown
import race_plot
from commands import BenchmarkError
from markdown import Row, figure
from peer_programs import NotInstalledError
from race_contenders import PEERS, Answer, Peer, Problem, Values, reference
from settings import Settings
from turns import median_ratio

ERROR = 1e-5
TOLERANCES = [10 ** (-halves / 2) for halves in range(4, 21)]


def loosest_tolerance(problem: Problem, exact: Values) -> float:
    reason = ""
    for tolerance in TOLERANCES:
        try:
            error = problem.solve(tolerance).error(exact)
        except BenchmarkError as failure:
            reason = str(failure)
            markdown.paragraph(f"{problem.title} fails at a tolerance of {tolerance:.1e}.")
            continue
        if error <= ERROR:
            return tolerance
        reason = f"the error is {error:.1e}."
    raise BenchmarkError(f"no tolerance serves for {problem.title}. At the tightest, {reason}")


def checked_seconds(who: str, problem: Problem, answer: Answer, exact: Values) -> float:
    if (error := answer.error(exact)) > ERROR:
        raise BenchmarkError(f"{who} has an error of {error:.2e} in {problem.title}.")
    return answer.seconds


def race(settings: Settings, problem: Problem, peers: list[Peer]) -> tuple[Row, list[float]]:
    """The row up to its speed-ups, and those."""
    markdown.progress(f"the race: {problem.title}")
    exact = reference(settings, problem, [(1, 3 * problem.steps)])
    tolerance = loosest_tolerance(problem, exact)
    ours: list[float] = []
    theirs: list[list[float]] = [[] for _ in peers]
    for _ in range(settings.rounds(3)):
        answer = problem.solve(tolerance)
        ours.append(checked_seconds("meshwave", problem, answer, exact))
        for peer, seconds in zip(peers, theirs, strict=True):
            rival = peer.solve(problem, problem.steps)
            seconds.append(checked_seconds(peer.title, problem, rival, exact))

    accuracy = [f"{tolerance:.1e}", f"{answer.error(exact):.1e}"]
    steps = [answer.summary["steps"], problem.steps]
    times = [figure(statistics.median(seconds)) for seconds in (ours, *theirs)]
    return [problem.title, *accuracy, *steps, *times], [median_ratio(s, ours) for s in theirs]


def report(settings: Settings) -> None:
    markdown.paragraph(f"### The race to an error of {ERROR:.0e}, on one thread")
    peers = []
    for name in settings.race_peers:
        try:
            peers.append(PEERS[name](settings))
        except NotInstalledError as missing:
            markdown.paragraph(f"SKIPPED: {missing}")
    problems = [Problem(settings, name) for name in settings.race_problems]

    header = ["Problem", "Tolerance", "Error", "Steps", "Peers' steps"]
    header += [f"{title}, s" for title in ("meshwave", *(peer.title for peer in peers))]
    results = [race(settings, problem, peers) for problem in problems]
    rows: list[Row] = [[*row, *map(figure, ratios)] for row, ratios in results]
    by_peer = zip(*(ratios for _, ratios in results), strict=True)
    means = [f"**{figure(statistics.geometric_mean(ratios))}**" for ratios in by_peer]
    rows.append(["geometric mean", *[""] * (len(header) - 1), *means])
    markdown.table([*header, *(f"Speed-up on {peer.title}" for peer in peers)], rows)
    markdown.paragraph(" ".join(f"{peer.title}: {peer.description}." for peer in peers))

    if settings.race_plot:
        race_plot.report(settings, problems, peers, ERROR, settings.race_plot)
