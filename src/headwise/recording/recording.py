"""A pose table that users can hold, save and question."""

from collections.abc import Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from headwise.errors import UsageError, import_extra
from headwise.io.tables import open_table
from headwise.poses import people
from headwise.poses.provenance import Provenance
from headwise.poses.reading import read_table
from headwise.poses.table import NO_ID, PoseTable

if TYPE_CHECKING:
    import pandas

    from headwise.analysis.attention.rules import Event
    from headwise.analysis.attention.zones import ZonesLike
    from headwise.analysis.gestures.tables import RecordedGesture
    from headwise.analysis.summary import PairSummary, PersonSummary
    from headwise.estimation.alignment import Angles


class Recording:
    """The poses in one or more videos or pictures, with how they were made.

    Get one from `headwise.track` or `Recording.load`. Nothing in it needs the video.
    `len(recording)` counts the heads, and `recording["a.mp4"]` is one source's recording.

    Attributes:
        table: the columns, as NumPy arrays: `recording.table["yaw"]`. It also has one row, of
            NaN and an id of -1, for each frame with nobody in it.
        problems: the messages about inputs that could not be read in full. They are not saved.

    Example:
        >>> recording = headwise.track("interview.mp4")
        >>> recording.save("poses.parquet")
        >>> headwise.Recording.load("poses.parquet").to_pandas().groupby("track_id").yaw.std()
    """

    def __init__(self, table: PoseTable, problems: Sequence[str] = ()) -> None:
        self.table, self.problems = table, list(problems)
        self._file: Path | None = None  # a report looks for the video beside it

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Recording:
        """Read a table that `save`, `estimate` or `batch` of any release wrote.

        It may have been sorted, given more columns, or saved again by pandas or a spreadsheet.

        Args:
            path: a `.csv`, `.jsonl` or `.parquet` file.

        Returns:
            The recording, with every source in the file.

        Raises:
            InputError: the file is not a pose table, or a cell cannot be read. It names the line.
        """
        recording = cls(read_table(Path(path)))
        recording._file = Path(path).absolute()
        return recording

    def save(self, path: str | PathLike[str]) -> None:
        """Write the table that `headwise estimate -o` would. It appears only when it is whole.

        Args:
            path: a `.csv`, `.jsonl` or `.parquet` file, which is replaced.

        Raises:
            UsageError: the name has another suffix.
        """
        with open_table(Path(path), self.table.column_types, keep_partial=False) as write:
            for row in self.table.rows():
                write(row)

    @property
    def sources(self) -> list[str]:
        """The names of the videos and stills. Pictures tracked as a video go by their folder."""
        return list(self.table.by_source())

    @property
    def provenance(self) -> Provenance:
        """The version, model and options that the first source was made with."""
        return self.table.provenance

    def __len__(self) -> int:
        return len(self.table.heads)

    def __getitem__(self, source: str) -> Recording:
        return self._with(self.table.by_source()[source], problems=())

    def _with(self, table: PoseTable, problems: Sequence[str]) -> Recording:
        other = Recording(table, problems)
        other._file = self._file
        return other

    __iter__ = None  # else Python would ask for the sources 0, 1, 2 and so on

    def __repr__(self) -> str:
        sources = self.sources
        named = repr(sources[0]) if len(sources) == 1 else f"{len(sources)} sources"
        return f"Recording({named}, heads={len(self)})"

    def to_pandas(self, empty_frames: bool = False) -> "pandas.DataFrame":
        """The table with one row a head.

        Args:
            empty_frames: also give each frame with nobody in it a row, as files do.

        Returns:
            A new data frame. `track_id` is pandas' `Int64`, and missing for stills.
            `face_visible` is `bool` or, with `empty_frames`, pandas' `boolean`.

        Raises:
            MissingExtraError: pandas is not installed.
        """
        pandas = import_extra("pandas", "pandas")
        table = self.table if empty_frames else self.table.heads
        frame = pandas.DataFrame(table.columns)
        frame["track_id"] = frame["track_id"].astype("Int64").mask(table["track_id"] == NO_ID)
        if empty_frames:
            visible = pandas.Series(table.face_visible, dtype="boolean")
            frame["face_visible"] = visible.mask(frame["yaw"].isna())
        return frame

    def merged(self, *ids: int, source: str | None = None) -> Recording:
        """Make one person of several ids. This recording is not changed.

        Args:
            ids: two or more. The first is kept, and so is a name that any of them has.
            source: the video that the ids are in, if the recording holds several.

        Returns:
            A new recording, with every source.

        Raises:
            UsageError: an id or the source is unknown, the source is needed, or two of the ids
                are in one frame together or have different names.

        Example:
            >>> recording.merged(0, 3).named({0: "Ada", 1: "Grace"}).save("poses.csv")
        """
        return self._with(people.merged(self.table, ids, source), self.problems)

    def named(self, names: Mapping[int, str | None], *, source: str | None = None) -> Recording:
        """Name people, in the table and in every result. This recording is not changed.

        Args:
            names: a name for each id, or None to remove one. Other ids keep theirs.
            source: the video that the ids are in, if the recording holds several.

        Returns:
            A new recording, with every source.

        Raises:
            UsageError: an id or the source is unknown, the source is needed, a name is not one
                line of text, or two people of the video would have the same name.
        """
        return self._with(people.named(self.table, names, source), self.problems)

    def _videos(self) -> Iterator[tuple[str, PoseTable]]:
        if len(self.table) and not self.table.timed:
            raise UsageError("the recording holds only stills; give fps for a folder of frames")
        return ((name, part) for name, part in self.table.by_source().items() if part.timed)

    def gestures(self, min_confidence: float | None = None) -> list["RecordedGesture"]:
        """Find each person's nods, shakes and tilts.

        Args:
            min_confidence: report gestures from this confidence up. Lower values miss fewer and
                find more false ones. By default each gesture has the model's own threshold.

        Returns:
            The gestures of each video in turn, in the order in which they start.

        Raises:
            UsageError: `min_confidence` is not from 0 to 1, or the recording holds only stills.
        """
        from headwise.analysis.gestures.tables import find_gestures

        return [g for video in self._videos() for g in find_gestures(*video, min_confidence)]

    def attention(
        self,
        away_deg: float = 30.0,
        away_after: float = 2.0,
        *,
        neutral: "Angles | None" = None,
        zones: "ZonesLike" = None,
    ) -> list["Event"]:
        """Find when each head points away, into a zone or at someone. This is not gaze.

        Args:
            away_deg: how far from the usual direction is away.
            away_after: the seconds for which a head must be away.
            neutral: the usual yaw, pitch and roll, in the table's angles. By default each
                person's is found, unless the poses were made with a neutral one.
            zones: a TOML file, or a mapping such as `{"mirror": {"yaw": (-60, -35)}}`.

        Returns:
            The events of each video in turn, in the order in which they start.

        Raises:
            InputError: the zones cannot be read.
            UsageError: a number is out of range, or the recording holds only stills.

        Example:
            >>> pandas.DataFrame(recording.attention(away_deg=25)).query("event == 'away'")
        """
        from headwise.analysis.attention.rules import Rules
        from headwise.analysis.attention.tables import find_attention

        rules = Rules.checked(away_deg, away_after, neutral, zones)
        return [event for video in self._videos() for event in find_attention(*video, rules)]

    def summary(
        self,
        away_deg: float = 30.0,
        away_after: float = 2.0,
        *,
        neutral: "Angles | None" = None,
        min_confidence: float | None = None,
    ) -> list["PersonSummary"]:
        """Measure each person's time in view, usual pose, movement, gestures and time away.

        Args:
            away_deg: how far from the usual direction is away.
            away_after: the seconds for which a head must be away.
            neutral: the usual yaw, pitch and roll, in the table's angles. By default each
                person's is found, unless the poses were made with a neutral one.
            min_confidence: report gestures from this confidence up. Lower values miss fewer and
                find more false ones. By default each gesture has the model's own threshold.

        Returns:
            One row for each person of each video; `pandas.DataFrame` takes the list.

        Raises:
            UsageError: a number is out of range, or the recording holds only stills.
        """
        from headwise.analysis.attention.rules import Rules
        from headwise.analysis.gestures.tables import find_gestures
        from headwise.analysis.summary import summarise_people

        rules = Rules.checked(away_deg, away_after, neutral)
        return [
            row
            for video in self._videos()
            for row in summarise_people(*video, rules, find_gestures(*video, min_confidence))
        ]

    def pairs(self) -> list["PairSummary"]:
        """Measure mutual looking, and the synchrony of movement.

        Returns:
            One row for each two people who are in view together.

        Raises:
            UsageError: the recording holds only stills.
        """
        from headwise.analysis.summary import summarise_pairs

        return [row for video in self._videos() for row in summarise_pairs(*video)]

    def report(
        self,
        path: str | PathLike[str],
        *,
        faces: bool = True,
        video: str | PathLike[str] | None = None,
        away_deg: float = 30.0,
        away_after: float = 2.0,
        neutral: "Angles | None" = None,
        zones: "ZonesLike" = None,
        min_confidence: float | None = None,
    ) -> None:
        """Write one offline page: the people, and a timeline of angles, gestures and attention.

        Args:
            path: an `.html` file, which is replaced.
            faces: show each person's face, where the video is at hand. False is for sharing.
            video: the video, or a folder of them. By default it is looked for under the name in
                the table, and beside the table's file.
            away_deg: as for `attention`.
            away_after: as for `attention`.
            neutral: as for `attention`.
            zones: as for `attention`.
            min_confidence: as for `gestures`.

        Raises:
            InputError: `video` is not there, or the zones cannot be read.
            UsageError: the name has another suffix, or the recording holds only stills.

        Example:
            >>> recording.named({0: "Interviewer"}).report("report.html", faces=False)
        """
        from headwise.analysis.attention.rules import Rules
        from headwise.reports.video_report import VideoReport, sources_of

        rules = Rules.checked(away_deg, away_after, neutral, zones)
        media = None if video is None else Path(video)
        page = VideoReport(Path(path), faces, media, rules, min_confidence)
        if not self.table.timed:
            raise UsageError("a report is for video; give fps for a folder of frames")
        page.write(sources_of(self.table, self._file), self.problems)
