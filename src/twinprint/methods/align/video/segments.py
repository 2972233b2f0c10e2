"""Join the runs of one original into segments, and those into a finding."""

from dataclasses import replace

import numpy as np

from twinprint.media import Size
from twinprint.methods.align.decide import in_query, regions
from twinprint.methods.align.fingerprint.proxy import RATE
from twinprint.methods.align.verify.verifier import POSSIBLE, chance
from twinprint.methods.align.video.runs import Run
from twinprint.records import Coverage, Finding, Relation, Segment, Span
from twinprint.search.lines import Line

_GAP, _DRIFT = 6, 4  # frames of the query and of the original that may lie between two runs
_ALSO = 1.5  # log odds at which a segment is reported beside a surer one
_SLACK = 0.3  # seconds by which the ends of two whole videos may differ

Chain = list[Run]
"""Runs along one line, in order."""


def video_finding(
    runs: list[Run], stirring: list[int], size: Size, duration: float, original: float | None
) -> Finding:
    """`size` and `duration` are the query's. `original` is a video's duration, None for a still."""
    # A pan that goes on past the copy still overlaps its last frames, off to one side.
    if any(run.likely and run.placement.contained > 0.98 for run in runs):
        runs = [run for run in runs if run.placement.contained > 0.93]
    chains = _chains(_retimed(runs))
    if original is not None:
        chains = [_unless_a_lull(chain, stirring) for chain in chains]
    chains = _straightened(_apart(chains))
    best = max((run for chain in chains for run in chain), key=lambda run: run.log_odds)
    segments = tuple(_segment(chain, duration, original) for chain in chains)
    changed = [run for chain in chains for run in chain if run.changes and run.changes.altered]
    shown = max(changed, key=lambda run: run.changes.area if run.changes else 0, default=best)
    patches = shown.changes.patches if shown.changes else []

    in_time = _length([segment.query for segment in segments])
    of_original = _length([segment.original for segment in segments])
    complete = (
        original is not None
        and len(segments) == 1
        and max(duration - in_time, original - of_original) <= _SLACK
        and all(run.placement.whole for run in chains[0] if run.likely)
    )
    retimed = any(segment.speed not in (None, 1) for segment in segments)
    relation: Relation = "altered" if changed or retimed else "same" if complete else "part"
    shares = (
        in_time / duration,
        of_original / original if original else best.placement.original_share,
    )
    region, original_region = regions(best.placement, size)
    return Finding(
        score=chance(best.log_odds),
        raw=best.log_odds,
        relation=relation,
        decided_by="verification",
        mirrored=best.placement.mirrored,
        region=region,
        original_region=original_region,
        changes=tuple(in_query(patch, shown.placement, size) for patch in patches),
        segments=segments,
        coverage=Coverage(*(1.0 if complete else round(min(1.0, s), 3) for s in shares)),
        evidence={"moves": float(not best.still and original is not None)},
    )


def _retimed(runs: list[Run]) -> list[Run]:
    """In order, with each still run moved onto the line of the run that it leads into."""
    ordered = sorted(runs, key=lambda run: run.line.start)
    after: Line | None = None
    for number, run in reversed(list(enumerate(ordered))):
        line = run.line
        if run.still is None:
            after = line if run.likely else after
        elif after and line.stop + _GAP >= after.start and after.speed > 0:
            low, high = run.still
            start = max(line.start, int(np.ceil((low - after.offset) / after.speed)))
            if start < line.stop and after.at(min(line.stop, after.start)) < high + _DRIFT:
                after = replace(after, start=start, stop=min(line.stop, after.stop))
                ordered[number] = replace(run, line=after)
    return ordered


def _chains(runs: list[Run]) -> list[Chain]:
    chains: list[Chain] = []
    going: list[Chain] = []
    for run in runs:
        going = [chain for chain in going if _last(chain).stop + _GAP >= run.line.start]
        joined = next((chain for chain in going if _continues(_last(chain), run.line)), None)
        if run.log_odds <= POSSIBLE:
            chains.append([run])
        elif joined:
            joined.append(run)
        else:
            going.append([run])
            chains.append(going[-1])
    return [_trimmed(chain) for chain in chains]


def _trimmed(chain: Chain) -> Chain:
    """A doubtful run may lengthen a sure one only if it lies in the same place."""
    sure = [number for number, run in enumerate(chain) if run.likely]
    if not sure:
        return chain
    first, last = chain[sure[0]].placement, chain[sure[-1]].placement
    before = [run for run in chain[: sure[0]] if first.near(run.placement, 4)]
    after = [run for run in chain[sure[-1] + 1 :] if last.near(run.placement, 4)]
    return before + chain[sure[0] : sure[-1] + 1] + after


def _last(chain: Chain) -> Line:
    return max((run.line for run in chain[-3:]), key=lambda line: line.stop)


def _continues(first: Line, second: Line) -> bool:
    row = (second.start + min(first.stop, second.stop)) / 2
    short = min(len(first), len(second)) < RATE
    alike = abs(first.speed - second.speed) < (0.8 if short else 0.25)
    return bool(alike and abs(first.at(row) - second.at(row)) <= _DRIFT)


def _unless_a_lull(chain: Chain, stirring: list[int]) -> Chain:
    """A still that gives way to motion which the original lacks is a camera at another time."""
    near = np.searchsorted(stirring, [chain[0].line.start - 3 * RATE, _last(chain).stop + 3 * RATE])
    if near[0] == near[1]:
        return chain
    return [replace(run, log_odds=min(0.0, run.log_odds)) if run.still else run for run in chain]


def _apart(chains: list[Chain]) -> list[Chain]:
    """The chains worth reporting, in order. Of two that claim the same frames, the surer stays."""

    def odds(chain: Chain) -> float:
        return max(run.log_odds for run in chain)

    def frames(chain: Chain) -> slice:
        return slice(chain[0].line.start, _last(chain).stop)

    claimed = np.zeros(max(_last(chain).stop for chain in chains), bool)
    kept: list[Chain] = []
    for chain in sorted(
        chains, key=lambda c: (-min(odds(c), 4), -claimed[frames(c)].size, -odds(c))
    ):
        if not kept or (odds(chain) > _ALSO and claimed[frames(chain)].mean() < 0.5):
            kept.append(chain)
            claimed[frames(chain)] = True
    return sorted(kept, key=lambda chain: chain[0].line.start)


def _straightened(chains: list[Chain]) -> list[Chain]:
    """A change of speed that the line goes straight on from is a slow scene, wrongly timed."""
    kept: list[Chain] = []
    for chain in chains:
        if len(kept) > 1 and _is_detour(_last(kept[-2]), kept[-1], chain[0].line):
            line = _last(kept[-2])
            detour = kept.pop()
            kept[-1] += [
                replace(run, line=replace(line, start=run.line.start, stop=run.line.stop))
                for run in detour
            ] + chain
        else:
            kept.append(chain)
    return kept


def _is_detour(before: Line, chain: Chain, after: Line) -> bool:
    first, last = chain[0].line, _last(chain)
    low, high = sorted((before.at(before.stop - RATE), after.at(after.start + 2 * RATE)))
    return bool(
        abs(before.at(after.start) - after.at(after.start)) <= _DRIFT
        and abs(before.speed - after.speed) < 0.25 <= abs(before.speed - first.speed)
        and max(first.start - before.stop, after.start - last.stop) <= _GAP
        and all(low <= at <= high for at in (first.at(first.start), last.at(last.stop)))
    )


def _segment(chain: Chain, duration: float, original: float | None) -> Segment:
    first, last = chain[0].line, _last(chain)
    query = _seconds(first.start, last.stop, duration)
    if original is None:
        return Segment(query, (0.0, 0.0), None)
    frames = last.stop - first.start
    start, end = first.at(first.start), last.at(last.stop)
    speed = float((end - start) / frames)
    if abs(abs(end - start) - frames) <= np.clip(frames / 10, 1.5, 3):
        speed = float(np.sign(speed))
    still = all(run.still for run in chain)
    # Played backwards, a frame is entered at its end.
    span = _seconds(min(start, end) + (speed < 0), max(start, end) + (speed < 0), original)
    return Segment(query, span, None if still else round(speed, 2))


def _seconds(first: float, last: float, duration: float) -> Span:
    start, end = np.clip([first / RATE, last / RATE], 0, duration).round(3).tolist()
    return start, end


def _length(spans: list[Span]) -> float:
    """Of the time that any of the spans covers."""
    total = reached = 0.0
    for start, end in sorted(spans):
        total += max(0.0, end - max(start, reached))
        reached = max(reached, end)
    return total
