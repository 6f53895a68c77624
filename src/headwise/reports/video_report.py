"""One page for a researcher: who is in a recording, and what their heads did."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from headwise import __version__
from headwise.analysis.attention.rules import Rules
from headwise.analysis.presence import FACING_DEG, frame_ends
from headwise.errors import InputError, UsageError
from headwise.io import addresses, listing
from headwise.poses.table import PoseTable
from headwise.reports.footage import bare_name, crop_faces, locate
from headwise.reports.page import PAGE_SUFFIXES, Html, clock, facts, image, plural, tag, write_page
from headwise.reports.people import Person, describe_people
from headwise.reports.timeline import ASSETS, folded, timeline

_REFERENCES = {
    "line_of_sight": "the line from each head to the camera",
    "camera": "the camera's axes",
    "level": "level axes",
    "neutral": "a neutral pose",
}


class Source(NamedTuple):
    name: str
    poses: PoseTable
    table: Path | None = None  # the file that the poses were read from


def sources_of(poses: PoseTable, table: Path | None = None) -> list[Source]:
    return [Source(name, part, table) for name, part in poses.by_source().items()]


@dataclass(frozen=True)
class VideoReport:
    """What to write and how. Making one refuses bad options, before any long work."""

    path: Path
    faces: bool = True
    video: Path | None = None  # the video, or a folder that holds the videos
    rules: Rules = Rules()  # noqa: RUF009
    min_confidence: float | None = None

    def __post_init__(self) -> None:
        if self.path.suffix.lower() not in PAGE_SUFFIXES or self.path.is_dir():
            raise UsageError(f"{self.path}: a report is a file whose name ends in .html")
        if self.video and not (self.video.is_file() or self.video.is_dir()):
            raise InputError(f"{self.video}: no such file or folder")

    def write(self, sources: Sequence[Source], problems: Sequence[str] = ()) -> None:
        """`problems` are the messages about inputs that could not be read in full."""
        videos = [source for source in sources if source.poses.timed]
        if len(videos) > 1 and self.video and self.video.is_file():
            raise UsageError(f"a video file goes with one video, not with {len(videos)}")
        parts = [tag("p.problem", f"Incomplete: {problem}") for problem in problems]
        if stills := len(sources) - len(videos):
            parts.append(tag("p.note", f"Left out: {plural(stills, 'still picture')}."))
        namesakes = Counter(bare_name(source.name) for source in videos)
        for source in videos:
            heading = tag("h2", source.name)
            content = self._video(source, namesakes[bare_name(source.name)] == 1)
            if len(videos) == 1:
                parts.append(tag("section.video", heading, *content))
            else:
                title = tag("summary", heading)
                parts.append(tag("details.video", title, *content, open=source is videos[0]))
        write_page(self.path, "Head movement", parts, ASSETS)

    def _video(self, source: Source, has_own_name: bool) -> Iterator[Html]:
        name, poses, _ = source
        described = describe_people(name, poses, self.rules, self.min_confidence)
        length = clock(frame_ends(poses)[-1], int(poses.frame_times[-1] < 60))
        count = plural(len(described), "person", "people") if described else "No head was found"
        yield tag("p", f"{count} in {plural(len(poses.frames), 'frame')}, up to {length}")
        if described:
            media = self._media(source, has_own_name)
            people = sorted(described.values(), key=lambda person: -round(person.seen.seen_s))
            yield tag("h3", "People")
            if lack := self._add_faces(media, poses, described):
                yield tag("p.note", f"No faces are shown: {lack}.")
            yield from folded([person.card() for person in people], "div.people")
            yield tag("h3", "Timeline")
            yield timeline(poses, people, self._links(name, media, has_own_name))
            yield tag("h3", "Events")
            yield from folded([person.event_list() for person in people], "div")
        yield tag("h3", "How this was made")
        yield facts(self._method(poses))

    def _media(self, source: Source, has_own_name: bool) -> Path | None:
        if self.video and self.video.is_file():
            return self.video.absolute()
        if self.video:
            folders = [self.video]
        elif source.table:  # `batch` names a video from the top of the study
            folders = [source.table.parent, Path(), *source.table.absolute().parents]
        else:
            folders = [Path()]
        moved = has_own_name and bool(self.video or source.table)
        exact = locate(source.name, folders, by_bare_name=False)
        if exact or not moved or addresses.scheme(source.name):
            return exact
        return locate(source.name, folders[:1], by_bare_name=True)

    def _add_faces(
        self, media: Path | None, poses: PoseTable, people: dict[int, Person]
    ) -> str | None:
        """Returns why there are none, if so."""
        if not self.faces:
            return "they were left out"
        if not media:
            return "the video was not at hand"
        try:
            faces = crop_faces(media, poses)
        except InputError as error:
            return str(error).replace(str(media), media.name)
        for who, face in faces.items():
            people[who].face = image(face, f"The face of {people[who].name}")
        return None if faces else "the table has no box of a face"

    def _links(self, name: str, media: Path | None, has_own_name: bool) -> list[str]:
        """A page without faces is for sharing, and tells nothing of the folders here."""
        links = []
        if media and self.faces and listing.is_video(media):
            with suppress(ValueError):  # on another drive
                links.append(Path(os.path.relpath(media, self.path.absolute().parent)).as_posix())
        if has_own_name and listing.is_video(Path(name)) and not addresses.scheme(name):
            links.append(bare_name(name))
        return [quote(link, errors="surrogateescape") for link in dict.fromkeys(links)]

    def _method(self, poses: PoseTable) -> dict[str, str]:
        rules, made = self.rules, poses.provenance.texts()
        used = dict.fromkeys(poses.heads["reference"])
        reference = ", then ".join(_REFERENCES.get(r, "an unknown zero") for r in used) or "zero"
        version, model = made.pop("version", None), made.pop("model", None)
        if "size" in made:
            made["size"] = made["size"].replace(" ", "x")
        usual = "their usual direction" if rules.neutral is None else f"the pose {rules.neutral}"
        least = self.min_confidence
        return {
            "Poses": f"headwise {version}, with the model {model}"
            if version
            else "The table does not say which version, model and options made it",
            **{name.replace("_", " ").capitalize(): value for name, value in made.items()},
            "Angles": f"Yaw, pitch and roll in degrees, relative to {reference}. Positive yaw is "
            "to the left of the picture, pitch up, and roll clockwise",
            "Facing camera": f"Within {FACING_DEG:g}° of it",
            "Away": f"Over {rules.away_deg:g}° from {usual} for {rules.away_after:g} s. Attention "
            "is where the head points, and not gaze",
            "Unseen": "Out of view, without having turned away first",
            "Gestures": "From the gesture model's own thresholds"
            if least is None
            else f"From a confidence of {least:g}",
            "This page": f"headwise {__version__}",
        }
