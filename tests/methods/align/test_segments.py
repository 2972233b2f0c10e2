"""Joining runs into segments."""

import numpy as np
import pytest

from twinprint.methods.align.register.placement import Placement
from twinprint.methods.align.video.runs import Run
from twinprint.methods.align.video.segments import video_finding
from twinprint.search.lines import Line

SIZE = 160, 90


def finding(*pieces):
    """Of a query of 30 s. Each piece has its first frame, the original's frame there, and speed."""
    stops = [start for start, _, _ in pieces[1:]] + [240]
    runs = [
        Run(
            Line(start, stop, shown - speed * start, speed),
            Placement(np.eye(3), SIZE, SIZE),
            9,
            True,
        )
        for (start, shown, speed), stop in zip(pieces, stops, strict=True)
    ]
    return video_finding(runs, [], SIZE, 30.0, 30.0)


def test_a_slow_scene_that_is_wrongly_timed_does_not_break_a_copy():
    found = finding((0, 0, 1), (80, 98, 0.5), (160, 160, 1))
    assert (found.relation, len(found.segments)) == ("same", 1)


@pytest.mark.parametrize(
    "pieces",
    [
        [(0, 0, 1), (80, 80, 0.5), (160, 120, 1)],
        [(0, 0, 1), (80, 180, 0.5), (160, 160, 1)],
        [(0, 0, 1), (80, 120, 1), (120, 80, 1), (160, 160, 1)],
    ],
    ids=["slow motion", "an insert from elsewhere", "two pieces swapped"],
)
def test_real_edits_stay_apart(pieces):
    assert len(finding(*pieces).segments) == len(pieces)
