"""Options that several commands share, and the objects that they stand for."""

import ast
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from headwise.errors import UsageError

if TYPE_CHECKING:
    from headwise.estimation.alignment import Alignment
    from headwise.io.frames import Rig
    from headwise.research.training.recipe import Recipe

_MODELS = "default, accurate, svr, svr-rgbd, rvm, rvm-cascade"

Model = Annotated[str, Option(metavar="NAME|FILE", help=f"A model file, or one of {_MODELS}.")]
Output = Annotated[
    Path | None,
    Option("-o", "--output", help="A .csv, .jsonl or .parquet file; else CSV on standard output."),
]
Depth = Annotated[
    str | None,
    Option(metavar="PATH", help="A depth file, or a folder of them paired by frame name."),
]
DepthScale = Annotated[float | None, Option(metavar="MM", help="Millimetres in one unit of depth.")]
CameraFile = Annotated[
    Path | None, Option("--camera", help="Calibration: JSON, OpenCV YAML or Biwi .cal.")
]
DepthCameraFile = Annotated[
    Path | None, Option("--depth-camera", help="Calibration of depth that is not registered.")
]
Fov = Annotated[float | None, Option(metavar="DEG", help="The horizontal field of view.")]
Fps = Annotated[
    float | None,
    Option(min=0.01, help="The frame rate of pictures, taken as one video, or of a bare stream."),
]
Rate = Annotated[
    float | None, Option(metavar="HZ", help="Read at most this many frames in a second of video.")
]
People = Annotated[
    int | None, Option(min=1, metavar="N", help="How many people each video shows, if you know.")
]
MinFace = Annotated[float | None, Option(metavar="PX", help="The smallest face to look for.")]
Threads = Annotated[int, Option(min=1, help="Cores for the model.")]
CameraTilt = Annotated[
    str | None,
    Option(metavar="Y,P,R", help="How far the camera is turned right, up and clockwise."),
]
Neutral = Annotated[str | None, Option(metavar="Y,P,R", help="The pose to report as zero.")]
Smoothing = Annotated[
    Literal["zero-lag", "live", "none"],
    Option(help="For video. zero-lag looks ahead, so a camera gets live."),
]
SmoothingStrength = Annotated[
    float, Option(metavar="X", help="Above 1 is steadier at rest and later in motion.")
]
Raw = Annotated[bool, Option("--raw", help="Add columns with the angles before smoothing.")]
Faces = Annotated[bool, Option(help="Show each person's face in the report.")]
Opentrack = Annotated[
    str | None, Option(metavar="HOST[:PORT]", help="Also send the pose to opentrack over UDP.")
]

VideosOrPoses = Annotated[
    list[str] | None,
    Argument(help="Videos, streams, tables from estimate or batch, or folders of them."),
]
MarksOutput = Annotated[
    Path | None,
    Option(
        "-o",
        "--output",
        help="A .csv, .jsonl or .parquet table, .eaf for ELAN or .xlsx for BORIS; "
        "else CSV on standard output.",
    ),
]
MinConfidence = Annotated[
    float | None,
    Option(min=0, max=1, help="Of a gesture. Lower misses fewer, and finds more false ones."),
]
AwayDeg = Annotated[float, Option(metavar="DEG", help="How far from the usual direction is away.")]
AwayAfter = Annotated[float, Option(metavar="S", help="How long a head must be away.")]
UsualPose = Annotated[
    str | None,
    Option("--neutral", metavar="Y,P,R", help="The usual pose; else each person's is found."),
]
Zones = Annotated[
    Path | None,
    Option(help="A TOML file of lines such as: mirror = { yaw = [-60, -35], pitch = [0, 25] }"),
]

Data = Annotated[
    Path,
    Argument(help="A folder with labels.csv, Parquet, Biwi, YouTube Faces, AFLW2000 or 300W-LP."),
]
Order = Literal["headwise", "aflw", "biwi", "openface"]
LabelOrder = Annotated[Order, Option(help="The Euler order of the angles in labels.csv.")]
Features = Annotated[
    str | None,
    Option(help="Any of hog, lbp, gabor, grid, embedding, depth-hog, depth-lbp, hpc, mcdp."),
]
Regressor = Annotated[str | None, Option(help="svr (the default), rvm or rvm-cascade.")]
Detector = Annotated[
    str | None, Option(help="network (the default), viola-jones, or none for ready crops.")
]
Set = Annotated[
    list[str] | None, Option("--set", metavar="NAME=VALUE", help="Such as hog.bins=9 or C=30.")
]
Search = Annotated[
    list[str] | None,
    Option(metavar="NAME=A,B,...", help="Values to try, with folds split by subject."),
]
Components = Annotated[int | None, Option(min=1, help="Keep this many principal components.")]
Copies = Annotated[int, Option(min=0, help="Extra crops of each picture, rolled and shifted.")]
Mirror = Annotated[bool, Option("--mirror", help="Flip half of the copies.")]
MaxRows = Annotated[int, Option(min=2, help="Train on at most this many crops.")]
Terms = Annotated[str, Option(help="The data's origin and terms, stored in the model.")]


def make_rig(
    camera: Path | None,
    fov: float | None,
    depth_camera: Path | None = None,
    scale: float | None = None,
) -> Rig:
    from headwise.recording import settings

    return settings.make_rig(camera, fov, depth_camera, scale)


def make_alignment(camera_tilt: str | None, neutral: str | None) -> Alignment:
    from headwise.estimation.alignment import Alignment

    def angles(text: str | None) -> tuple[float, float, float] | None:
        try:
            yaw, pitch, roll = map(float, (text or "0,0,0").split(","))
        except ValueError:
            raise UsageError(f"expected YAW,PITCH,ROLL in degrees, got '{text}'") from None
        return None if text is None else (yaw, pitch, roll)

    return Alignment(angles(camera_tilt), angles(neutral))


def make_recipe(settings: list[str] | None, search: list[str] | None, **fields: Any) -> Recipe:
    from headwise.research.training.recipe import Recipe

    def parse(items: list[str] | None, several: bool) -> dict[str, Any]:
        parsed = {}
        for item in items or []:
            name, equals, text = item.partition("=")
            if not equals:
                raise UsageError(f"expected NAME=VALUE, got '{item}'")
            values = _literal(f"[{text}]")
            values = values if isinstance(values, list) else list(map(_literal, text.split(",")))
            parsed[name.strip()] = values if several or len(values) != 1 else values[0]
        return parsed

    given = {name: value for name, value in fields.items() if value is not None}
    return Recipe(settings=parse(settings, False), search=parse(search, True), **given)


def _literal(text: str) -> Any:
    try:
        return ast.literal_eval(text.strip().title() if text.strip() in ("true", "false") else text)
    except ValueError, SyntaxError:
        return text.strip()
