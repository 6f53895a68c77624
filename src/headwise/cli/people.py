"""`headwise people`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from headwise.errors import UsageError

if TYPE_CHECKING:
    from headwise.recording.recording import Recording


def people(
    poses: Annotated[Path, Argument(help="A table from estimate or batch.")],
    merges: Annotated[
        list[str] | None,
        Option("--merge", metavar="ID,ID...", help="Ids that are one person. The first is kept."),
    ] = None,
    names: Annotated[
        list[str] | None,
        Option("--name", metavar="ID=NAME", help="What to call a person. ID= removes a name."),
    ] = None,
    source: Annotated[
        str | None, Option(metavar="NAME", help="The video, in a table of several.")
    ] = None,
    output: Annotated[
        Path | None, Option("-o", "--output", help="The changed table, which may be POSES itself.")
    ] = None,
) -> None:
    """List the people in a pose table, or merge and name their ids."""
    from headwise.analysis.rows import ROSTER_COLUMNS, roster
    from headwise.io.tables import check_table_name, open_table
    from headwise.poses.people import rows_of_video
    from headwise.recording.recording import Recording

    groups, wanted = list(map(_ids, merges or [])), list(map(_named, names or []))
    if output:
        check_table_name(output)
    if (groups or wanted) and not output:
        raise UsageError("give -o for the changed table; it may be the same file")
    if output and not (groups or wanted):
        raise UsageError("-o is for a changed table: give --merge or --name")
    recording = Recording.load(poses)
    if output:
        recording = _changed(recording, groups, wanted, source)
        recording.save(output)
    table = recording.table
    listed = table if source is None and table.timed else table[rows_of_video(table, source)]
    with open_table(None, ROSTER_COLUMNS) as write:
        for row in roster(listed):
            write(row)


def _changed(
    recording: Recording,
    groups: list[list[int]],
    names: list[tuple[int, str]],
    source: str | None,
) -> Recording:
    """Every id is one of the table as it was, whatever the order of the options."""
    recording = recording.named({who: None for who, _ in names}, source=source)
    kept: dict[int, int] = {}
    for group in groups:
        ids = list(dict.fromkeys(kept.get(who, who) for who in group))
        if len(ids) > 1:
            recording = recording.merged(*ids, source=source)
        kept = {old: ids[0] if new in ids else new for old, new in kept.items()}
        kept |= dict.fromkeys(ids, ids[0])
    final: dict[int, str] = {}
    for who, name in names:
        if name and (other := final.setdefault(kept.get(who, who), name)) != name:
            raise UsageError(f"id {kept.get(who, who)} would be named both '{other}' and '{name}'")
    return recording.named(final, source=source)


def _ids(text: str) -> list[int]:
    parts = [part.strip() for part in text.split(",")]
    if not all(part.isdecimal() for part in parts) or len(set(map(int, parts))) < 2:
        raise UsageError(f"--merge takes two or more different ids, such as 0,3, got '{text}'")
    return list(map(int, parts))


def _named(text: str) -> tuple[int, str]:
    track_id, equals, name = text.partition("=")
    if not (track_id.strip().isdecimal() and equals):
        raise UsageError(f"--name takes ID=NAME, such as 0=Ada, got '{text}'")
    return int(track_id), name.strip()
