"""`headwise gestures`."""

from headwise.cli import options


def gestures(
    sources: options.VideosOrPoses = None,
    output: options.MarksOutput = None,
    min_confidence: options.MinConfidence = None,
    model: options.Model = "default",
    depth: options.Depth = None,
    depth_scale: options.DepthScale = None,
    camera: options.CameraFile = None,
    fov: options.Fov = None,
    depth_camera: options.DepthCameraFile = None,
    fps: options.Fps = None,
    rate: options.Rate = None,
    min_face: options.MinFace = None,
    people: options.People = None,
) -> None:
    """List each person's nods, shakes and tilts."""
    from collections.abc import Iterator

    from headwise.analysis.gestures.detector import GestureDetector
    from headwise.analysis.gestures.finding import judged_seconds
    from headwise.analysis.rows import GESTURE_COLUMNS, Questions, gesture_row
    from headwise.cli.console import complain
    from headwise.cli.marks import watch, write_marks
    from headwise.cli.videos import Videos
    from headwise.io.rows import Row
    from headwise.poses.table import PoseTable
    from headwise.recording.settings import Settings

    def recorded(poses: PoseTable) -> Iterator[Row]:
        if len(poses.frames) > 4 and not judged_seconds(poses.frame_times):
            complain(f"{poses['source'][0]}: has too few frames a second to show any gesture")
        return Questions(min_confidence=min_confidence).gestures(poses)

    detector = GestureDetector(min_confidence)
    rig = options.make_rig(camera, fov, depth_camera, depth_scale)
    videos = Videos(
        sources or [], Settings(model, min_face, rig, fps=fps, rate=rate, people=people), depth
    )
    videos.protect([output], [camera, depth_camera])
    write_marks(
        videos,
        output,
        GESTURE_COLUMNS,
        recorded,
        lambda clip: watch(videos, clip, lambda _: detector, gesture_row),
    )
