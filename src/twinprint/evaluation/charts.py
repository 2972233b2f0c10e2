"""The report's figures. They need no display, and leave pyplot's global state alone."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, PercentFormatter

from twinprint.drawing.sheet import COLOURS
from twinprint.evaluation.metrics import Outcome

_STRENGTHS = 3
_PANELS_ACROSS = 6
_STUB = 0.03


def new_figure(size: tuple[float, float] = (5.4, 3.9)) -> tuple[Figure, Axes]:
    """An empty chart in the report's style; `size` is in inches."""
    figure = Figure(size, layout="constrained")
    return figure, _styled(figure.add_subplot())


def roc(outcomes: Sequence[Outcome]) -> Figure:
    figure, axes = new_figure()
    most = max(len(outcome.queries) for outcome in outcomes)
    for number, outcome in enumerate(outcomes):
        rates, found = outcome.roc()
        _line(axes, [0, *rates, 1], [0, *found, max(found, default=0)], outcome, number)
        wrong = len({query.name for query, _ in outcome.false_matches()})
        _dot(axes, wrong / len(outcome.queries), outcome.recall() or 0, number)
    # Linear up to one query, so that no false match at all has a place on the axis.
    axes.set_xscale("symlog", linthresh=10 ** -math.floor(math.log10(most)), linscale=0.5)
    axes.xaxis.set_major_formatter(FuncFormatter(lambda rate, _: f"{100 * rate:g}%"))
    axes.set(xlim=(0, 1), xlabel="Queries with a false match", ylabel="Copies found")
    return _finished(figure, axes, "ROC")


def precision_recall(outcomes: Sequence[Outcome]) -> Figure:
    figure, axes = new_figure()
    for number, outcome in enumerate(outcomes):
        recall, precision = outcome.precision_recall()
        _line(axes, [*recall, 0], [*precision, *precision[-1:]] or [0], outcome, number)
        if found := len(outcome.found()):
            reported = found + len(outcome.false_matches())
            _dot(axes, found / len(outcome.copies), found / reported, number)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.set(xlim=(0, 1.02), xlabel="Copies found (recall)", ylabel="Right matches (precision)")
    return _finished(figure, axes, "Precision and recall")


def against_strength(outcomes: Sequence[Outcome], edits: Sequence[str]) -> Figure:
    """A panel for each edit: the copies found in each third of its range."""
    across = min(_PANELS_ACROSS, max(3, len(edits)))
    down = math.ceil(len(edits) / across)
    width = 0.8 / len(outcomes)
    figure = Figure((11, 0.5 + 1.65 * down), layout="constrained")
    for place, edit in enumerate(edits):
        axes = _styled(figure.add_subplot(down, across, place + 1))
        for number, outcome in enumerate(outcomes):
            thirds: dict[int, list[bool]] = {}
            for copy in outcome.copies:
                if copy.query.edit == edit and copy.query.strength is not None:
                    third = min(_STRENGTHS - 1, int(copy.query.strength * _STRENGTHS))
                    thirds.setdefault(third, []).append(copy.score >= outcome.run.threshold)
            places = [third - 0.4 + (number + 0.5) * width for third in thirds]
            # A stub below zero tells none found from none made.
            heights = [float(np.mean(found)) + _STUB for found in thirds.values()]
            colour = COLOURS[number % len(COLOURS)]
            axes.bar(places, heights, width, -_STUB, color=colour, label=outcome.run.method)
        axes.set_title(edit, fontsize=10, loc="left")
        axes.set_xticks(range(_STRENGTHS), ["mild", "middle", "hard"])
        axes.set(xlim=(-0.5, _STRENGTHS - 0.5), ylim=(-_STUB, 1.03), yticks=[0, 0.5, 1])
        axes.grid(False, axis="x")
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.tick_params(labelleft=place % across == 0)
    handles, labels = axes.get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside upper left", ncols=len(labels), frameon=False)
    return figure


def _styled(axes: Axes) -> Axes:
    axes.set_prop_cycle(color=COLOURS)
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color("#999999")
    axes.grid(color="#e8e8e8")
    axes.set_axisbelow(True)
    axes.tick_params(labelsize=9, color="#999999")
    return axes


def _line(
    axes: Axes, x: Sequence[float], y: Sequence[float], outcome: Outcome, number: int
) -> None:
    colour, label = COLOURS[number % len(COLOURS)], outcome.run.method
    axes.step(x, y, where="post", color=colour, label=label, zorder=3 - number / 100)


def _dot(axes: Axes, x: float, y: float, number: int) -> None:
    axes.plot(
        x, y, "o", color=COLOURS[number % len(COLOURS)], mec="white", ms=8, clip_on=False, zorder=4
    )


def _finished(figure: Figure, axes: Axes, title: str) -> Figure:
    axes.set_ylim(0, 1.03)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set_title(title, loc="left", fontsize=11)
    figure.legend(loc="outside lower center", ncols=4, frameon=False, fontsize=9, handlelength=1)
    return figure
