"""Error against time for the problems of the race, over a range of tolerances and steps."""

from pathlib import Path

import markdown
import numpy as np
from markdown import Row, figure
from race_contenders import Answer, Peer, Problem, Values, reference
from settings import Settings

TOLERANCES = [10.0**-digits for digits in range(3, 10)]

# A peer's steps, over those of the race. It stops after a run that lasts this long.
REFINEMENTS = [0.5, 1, 2, 4]
LONG_SECONDS = 8

# For each contender, the seconds and the error of each run.
Curves = dict[str, list[tuple[float, float]]]

# Colours that the colour-blind can tell apart, and markers.
STYLES = {
    "meshwave": ("#0072b2", "o"),
    "FFTW": ("#d55e00", "s"),
    "MKL": ("#009e73", "^"),
    "exponax": ("#cc79a7", "D"),
}


def fine_reference(settings: Settings, problem: Problem) -> tuple[Values, float]:
    """Extrapolated from ever shorter steps. The size of that correction bounds its error."""

    def graded(refinement: int) -> Values:
        # The decay of the rough start needs far shorter steps than the rest.
        unit = refinement * (problem.steps // 8)
        legs = [(1 / 256, unit), (15 / 256, 2 * unit), (240 / 256, 8 * unit)]
        return reference(settings, problem, legs)

    coarse, middle = graded(2), graded(4)
    for refinement in (8, 16, 32):
        fine = graded(refinement)
        # Stiffness keeps the gain from halving the step below the 16 of fourth order.
        gain = np.clip(np.linalg.norm(middle - coarse) / np.linalg.norm(fine - middle), 4, 16)
        exact = fine + (fine - middle) / (gain - 1)
        correction = Answer(fine, 0).error(exact)
        if correction < TOLERANCES[-1]:
            break
        coarse, middle = middle, fine
    return exact, correction


def measure(problem: Problem, peers: list[Peer], exact: Values) -> Curves:
    ours = map(problem.solve, TOLERANCES)
    curves = {"meshwave": [(answer.seconds, answer.error(exact)) for answer in ours]}
    for peer in peers:
        curves[peer.title] = []
        for refinement in REFINEMENTS:
            answer = peer.solve(problem, round(refinement * problem.steps))
            if (error := answer.error(exact)) < 1:
                curves[peer.title].append((answer.seconds, error))
            if answer.seconds > LONG_SECONDS and len(curves[peer.title]) > 1:
                break
    return curves


def draw(panels: dict[str, Curves], target: float, path: Path) -> None:
    # Only here, since it is installed only for this.
    import matplotlib
    from matplotlib.figure import Figure
    from matplotlib.ticker import FormatStrFormatter, NullFormatter

    matplotlib.rcParams.update({"font.size": 9, "svg.fonttype": "none"})
    picture = Figure(figsize=(7.2, 5.4), constrained_layout=True)
    columns = min(len(panels), 2)
    grid = picture.subplots(
        (len(panels) + 1) // 2, columns, sharex=True, sharey=True, squeeze=False
    )
    for axes in grid.flat[len(panels) :]:
        axes.set_visible(False)
    for axes, (title, curves) in zip(grid.flat, panels.items(), strict=False):
        axes.axhline(target, color="0.4", linestyle=":", linewidth=1)
        for name, runs in curves.items():
            colour, marker = STYLES[name]
            axes.loglog(*np.transpose(runs), color=colour, marker=marker, markersize=4, label=name)
        axes.set(title=title, xlabel="Seconds on one thread", ylabel="Relative error")
        axes.xaxis.set_major_formatter(FormatStrFormatter("%g"))
        axes.xaxis.set_minor_formatter(NullFormatter())
        axes.grid(color="0.9")
        axes.label_outer()
    grid[0, 0].legend(loc="lower left", frameon=False)
    picture.savefig(path, dpi=110)


def report(
    settings: Settings, problems: list[Problem], peers: list[Peer], target: float, path: Path
) -> None:
    panels: dict[str, Curves] = {}
    rows: list[Row] = []
    for problem in problems:
        markdown.progress(f"error against time: {problem.title}")
        exact, uncertainty = fine_reference(settings, problem)
        curves = panels[problem.title] = measure(problem, peers, exact)
        runs = zip(curves["meshwave"], TOLERANCES, strict=True)
        ratios = [figure(error / tolerance) for (_, error), tolerance in runs]
        rows.append([problem.title, *ratios, f"{uncertainty:.0e}"])
    markdown.paragraph("### meshwave's error over its tolerance")
    tolerances = [f"{tolerance:.0e}" for tolerance in TOLERANCES]
    markdown.table(["Problem", *tolerances, "Bound on the reference's error"], rows)
    draw(panels, target, path)
    markdown.paragraph(f"![Error against time]({path})")
