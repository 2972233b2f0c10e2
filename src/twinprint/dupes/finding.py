"""`find_duplicates`: the stages in order."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import ExitStack, closing
from dataclasses import astuple
from functools import partial
from pathlib import Path
from typing import Any

from twinprint.catalogue import Catalogue
from twinprint.catalogue.sources import absolute, is_path
from twinprint.catalogue.urls import Url
from twinprint.dupes.cache import Cache, key_of
from twinprint.dupes.companions import Companions
from twinprint.dupes.keeping import with_live_photos_whole
from twinprint.dupes.ranking import describe, precedence
from twinprint.dupes.records import Duplicates, File, Group, Problem, Progress, Verdict
from twinprint.dupes.related import find_relatives
from twinprint.dupes.run import Run
from twinprint.dupes.scanning import Name, Place, Scan
from twinprint.dupes.verdicts import Judge
from twinprint.errors import UsageError
from twinprint.files import cache_folder
from twinprint.store import Store, default_folder, open_store
from twinprint.workers import Pool

Order = Callable[[File], tuple[object, ...]]


def find_duplicates(
    paths: Place | Iterable[Place],
    *,
    against: Place | Iterable[Place] = (),
    related: bool = False,
    catalogue: Catalogue | Name | None = None,
    cache: Name | None = None,
    pool: Pool | None = None,
    progress: Progress | None = None,
) -> Duplicates:
    """Group the files in `paths` that are the same but for size, encoding or orientation.

    With `against`, report only the files that duplicate one of those, which are always kept.
    `related` also lists the files that share content without being duplicates. The `catalogue`
    and the default one supply the "not a duplicate" marks. Neither need exist, or is added to.
    A file that cannot be read is listed among the problems, and the rest is done.
    """
    paths, against = _listed(paths), _listed(against)
    with ExitStack() as stack:
        if not isinstance(catalogue, Catalogue):
            catalogue = stack.enter_context(Catalogue(catalogue, pool=pool))
        kept = stack.enter_context(closing(Cache(Path(cache) if cache else cache_folder())))
        scope = key_of(*(sorted(map(_name_of, side)) for side in (paths, against)))
        store, pool = catalogue.store, pool or catalogue.pool
        annex = store.annex(f"related_{scope[:16]}") if pool.distant else None
        run = Run(pool, kept, scope, _marks(store), progress or (lambda *_: None), annex)
        scan = Scan(run)
        scan.read(paths, against, [kept.folder, store.folder] if store.is_local else [kept.folder])
        if against and scan.files and all(file.reference for file in scan.files):
            raise UsageError("Every file is in the reference folder, so none is left to check.")
        groups = _groups(run, scan, bool(against))
        lesser = {member.file for group in groups for member in group.members[1:]}
        distinct = [file for file in scan.files if file not in lesser]
        relatives = find_relatives(run, distinct, bool(against)) if related else []
    if kept.trouble:
        run.problems.append(Problem(str(kept.folder), kept.trouble, fatal=False))
    groups.sort(key=lambda group: (-group.saving, group.best.path))
    return Duplicates(
        tuple(groups), tuple(relatives), tuple(run.problems), tuple(scan.files), scan.skipped
    )


def _listed(given: Any) -> list[Place]:
    places = [given] if is_path(given) or isinstance(given, Url) else list(given)
    if not all(is_path(place) or isinstance(place, Url) for place in places):
        raise UsageError("Duplicates are found among paths and URLs only.")
    # As a URL, a file of this machine could be taken for a copy of itself.
    return [(isinstance(place, Url) and place.local_path()) or place for place in places]


def _name_of(place: Place) -> str:
    return place.name if isinstance(place, Url) else absolute(place)


def _marks(store: Store) -> dict[str, set[str]]:
    marks: dict[str, set[str]] = {}
    # A mark that was made without naming a catalogue holds whichever is named now.
    with closing(open_store()) as usual, closing(open_store(default_folder())) as default:
        stores = {each.location: each for each in (default, usual, store)}.values()
        pairs = [pair for each in stores if each.exists() for pair in each.not_copies()]
    for first, second in (pair.digests for pair in pairs):
        marks.setdefault(first, set()).add(second)
        marks.setdefault(second, set()).add(first)
    return marks


def _groups(run: Run, scan: Scan, against: bool) -> list[Group]:
    companions = Companions(scan.files, scan.downloads, scan.link_targets)
    groups: list[Group] = []
    for kind in "image", "video":
        lesser = {member.file for group in groups for member in group.members[1:]}
        files = [file for file in scan.files if file.profile.kind == kind]
        order = partial(precedence, companions=companions, lesser=lesser)
        groups += _groups_among(run, scan, files, order, companions, against)
    return with_live_photos_whole(groups, companions)


def _groups_among(
    run: Run, scan: Scan, files: list[File], order: Order, companions: Companions, against: bool
) -> list[Group]:
    equal: defaultdict[str, list[File]] = defaultdict(list)
    for file in files:
        equal[file.digest].append(file)
    for twins in equal.values():
        if len(twins) > 1:
            twins.sort(key=order)
    contents = [twins[0] for twins in equal.values()]
    links = _links(run, scan, contents, order, against) if len(contents) > 1 else {}
    linked = {digest for members in links.values() for digest in members}
    groups = []
    for digest, (best, *twins) in equal.items():
        others: list[tuple[File, Verdict | None]] = [(twin, None) for twin in twins]
        for other, fields in links.get(digest, {}).items():
            others += [(file, Verdict(*fields)) for file in equal[other]]
        wanted = any(not file.reference for file, _ in others) and best.reference == against
        if wanted and digest not in linked:
            others.sort(key=lambda each: (each[1] is not None, -each[0].bytes, each[0].path))
            groups.append(describe(best, others, companions))
    return groups


def _links(
    run: Run, scan: Scan, contents: list[File], order: Order, against: bool
) -> dict[str, dict[str, list[Any]]]:
    """For each best copy's digest, its members' digests with their verdicts' fields."""
    state = key_of(
        [(file.digest, file.path, file.modified_ns, file.reference) for file in contents],
        sorted((digest, sorted(others)) for digest, others in run.marks.items()),
    )
    links: dict[str, dict[str, list[Any]]]
    name = f"{contents[0].profile.kind} groups {run.scope}"
    earlier, links = run.cache.get(name) or (None, {})
    if earlier == state:
        return links
    # These take longer to import than an unchanged library takes to check.
    from twinprint.dupes.grouping import Grouping
    from twinprint.dupes.neighbours import Neighbours

    near = Neighbours(contents, scan.sketch)
    judge = Judge(run, near.turns)
    grouping = Grouping(run, sorted(contents, key=order), near, judge)
    if against:
        grouping.against_references()
    else:
        grouping.among_themselves()
    links = {
        best.digest: {file.digest: list(astuple(judge.verdict(best, file))) for file in members}
        for best, members in grouping.groups.items()
        if members
    }
    if not judge.failed:
        run.cache.put(name, [state, links])
    return links
