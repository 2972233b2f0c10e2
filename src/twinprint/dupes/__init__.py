"""Finding the duplicates in a library, and moving the lesser copies aside."""

from twinprint.dupes.finding import find_duplicates
from twinprint.dupes.moving import Moved, move_copies, undo_moves
from twinprint.dupes.records import Duplicates, File, Group, Member, Problem, Profile, Relative

__all__ = [
    "Duplicates",
    "File",
    "Group",
    "Member",
    "Moved",
    "Problem",
    "Profile",
    "Relative",
    "find_duplicates",
    "move_copies",
    "undo_moves",
]
