"""Close looks at pairs of files, made by the workers and remembered by digest."""

from collections.abc import Callable, Iterable
from dataclasses import astuple

from twinprint.dupes.cache import Cache
from twinprint.dupes.records import File, Problem, Verdict
from twinprint.dupes.run import Run
from twinprint.errors import TwinprintError

Pair = tuple[File, File]

_UNLIKE = Verdict("content")


def recall(cache: Cache, first: File, second: File) -> Verdict | None:
    if first.digest > second.digest:
        return (verdict := recall(cache, second, first)) and verdict.swapped()
    fields = cache.get(_key(first, second))
    return fields and Verdict(*fields)


class Judge:
    """`turns` gives the ways in which a pair may lie on each other, if any."""

    def __init__(self, run: Run, turns: Callable[[File, File], tuple[int, ...]]) -> None:
        self._run, self._turns = run, turns
        self._verdicts: dict[tuple[str, str], Verdict] = {}
        self.failed = False

    def look_at(self, pairs: Iterable[Pair]) -> None:
        work = []
        for pair in pairs:
            first, second = sorted(pair, key=lambda file: file.digest)
            if self.has_seen(first, second):
                continue
            turns = () if self._run.is_marked(first, second) else self._turns(first, second)
            known = recall(self._run.cache, first, second) if turns else _UNLIKE
            self._note(first, second, known or _UNLIKE)
            if not known:
                work.append(((first, second), (first, second, turns)))
        for (a, b), answer in self._run.each("Comparing", "comparing.compare", len(work), work):
            if isinstance(answer, TwinprintError):
                self.failed = True
                message = f"It could not be compared with {b.name}: {answer}"
                self._run.problems.append(Problem(a.name, message))
            else:
                self._run.cache.put(_key(a, b), astuple(answer))
                self._note(a, b, answer)

    def has_seen(self, first: File, second: File) -> bool:
        return (first.digest, second.digest) in self._verdicts

    def verdict(self, first: File, second: File) -> Verdict:
        return self._verdicts[first.digest, second.digest]

    def are_same(self, first: File, second: File) -> bool:
        return self.verdict(first, second).difference is None

    def _note(self, first: File, second: File, verdict: Verdict) -> None:
        self._verdicts[first.digest, second.digest] = verdict
        self._verdicts[second.digest, first.digest] = verdict.swapped()


def _key(first: File, second: File) -> str:
    return f"verdict {first.digest} {second.digest}"
