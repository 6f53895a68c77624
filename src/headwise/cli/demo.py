"""`headwise demo`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from headwise.cli import options
from headwise.errors import UsageError


def demo(
    output: Annotated[
        Path | None, Option("-o", "--output", help="The picture; else headwise-demo.png.")
    ] = None,
    model: options.Model = "default",
) -> None:
    """Estimate the pose in a public-domain portrait of Grace Hopper, and draw it."""
    from matplotlib import cbook

    from headwise.estimation.estimator import Estimator
    from headwise.io.files import free_name
    from headwise.io.frames import Rig
    from headwise.io.ownership import claiming, is_replaceable
    from headwise.reports.annotation import PICTURE_SUFFIXES, save_picture
    from headwise.reports.drawing import annotated

    unnamed = {}
    if output is None:
        output = free_name(Path("headwise-demo.png"), lambda name: is_replaceable(name, "demo"))
        unnamed[output] = "demo"
    if output.suffix.lower() not in PICTURE_SUFFIXES:
        raise UsageError(f"{output}: a picture's name ends in {', '.join(PICTURE_SUFFIXES)}")
    frame = Rig().frame(str(cbook.get_sample_data("grace_hopper.jpg", asfileobj=False)))
    heads = Estimator(model).estimate_frame(frame)
    for head in heads:
        sigma = "" if head.sigma_deg is None else f", sigma {head.sigma_deg:.1f}"
        print(f"yaw {head.yaw:.1f}, pitch {head.pitch:.1f}, roll {head.roll:.1f} degrees{sigma}")
    print("Positive yaw is to the left of the picture, pitch up, and roll clockwise.")
    with claiming(unnamed):
        save_picture(annotated(frame, heads), output)
    print(f"Saved {output}")
