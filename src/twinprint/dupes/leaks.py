"""Leaks from a reference set: whatever shares content with it, however good a copy that is."""

from collections import defaultdict

from twinprint.dupes.companions import Companions
from twinprint.dupes.keeping import why_unsafe_to_move
from twinprint.dupes.records import File, Group, Member, Relative


def leaks_of(
    files: list[File], groups: list[Group], relatives: list[Relative], companions: Companions
) -> list[Group]:
    """Under each reference, its duplicates and then its relatives. A file stands once."""
    leaks: dict[File, tuple[File, str]] = {}
    for group in groups:
        others = (member for member in group.members if not member.file.reference)
        leaks |= {member.file: (group.best, member.reason) for member in others}
    # One file has stood for all those of equal bytes.
    equal: defaultdict[str, list[File]] = defaultdict(list)
    for file in files:
        if not file.reference:
            equal[file.digest].append(file)
    for each in relatives:
        reference, leak, reason = each.holder, each.other, each.reason
        if leak.reference:
            reference, leak, reason = leak, reference, f"holds the reference ({reason})"
        for file in equal[leak.digest]:
            leaks.setdefault(file, (reference, reason))
    members: dict[File, list[Member]] = {}
    for file, (reference, reason) in leaks.items():
        first = Member(reference, "reference", "a reference")
        keep = why_unsafe_to_move(file, reference, companions)
        members.setdefault(reference, [first]).append(Member(file, reason, keep))
    return [Group(tuple(each)) for each in members.values()]
