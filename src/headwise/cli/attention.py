"""`headwise attention`."""

from headwise.cli import options


def attention(
    sources: options.VideosOrPoses = None,
    output: options.MarksOutput = None,
    away_deg: options.AwayDeg = 30.0,
    away_after: options.AwayAfter = 2.0,
    neutral: options.UsualPose = None,
    zones: options.Zones = None,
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
    """List when each head points away, into a zone or at someone. This is not gaze."""
    from headwise.analysis.attention.monitor import AttentionMonitor
    from headwise.analysis.attention.rules import Rules
    from headwise.analysis.rows import EVENT_COLUMNS, Questions, event_row
    from headwise.cli.marks import watch, write_marks
    from headwise.cli.videos import Videos
    from headwise.recording.settings import Settings

    def monitor(size: tuple[float, ...] | None) -> AttentionMonitor:
        return AttentionMonitor(away_deg, away_after, neutral=usual, zones=zones, size=size)

    usual = options.make_alignment(None, neutral).neutral
    questions = Questions(Rules.checked(away_deg, away_after, usual, zones))
    rig = options.make_rig(camera, fov, depth_camera, depth_scale)
    videos = Videos(
        sources or [], Settings(model, min_face, rig, fps=fps, rate=rate, people=people), depth
    )
    videos.protect([output], [camera, depth_camera, zones])
    write_marks(
        videos,
        output,
        EVENT_COLUMNS,
        questions.events,
        lambda clip: watch(videos, clip, monitor, event_row),
    )
