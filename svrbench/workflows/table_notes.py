"""Say once what was decided in reading a table, however many targets it has."""

from collections.abc import Sequence

from svrbench.planning.combination import Combination
from svrbench.planning.sources import Source


def sources_by_table(combinations: Sequence[Combination]) -> list[list[Source]]:
    """Return, for each table of these combinations, the source of each of its targets."""
    tables: dict[object, list[Source]] = {}
    for source in dict.fromkeys(combination.source for combination in combinations):
        tables.setdefault(source.one_target_of or source, []).append(source)
    return list(tables.values())


def table_notes(sources: Sequence[Source]) -> list[str]:
    """Return the notes that all targets of a table share, and then each target's own."""
    tables = [source.table for source in sources]
    shared = [note for note in tables[0].notes if all(note in table.notes for table in tables)]
    own = [f"for {t.target!r}, {note}" for t in tables for note in t.notes if note not in shared]
    return shared + own
