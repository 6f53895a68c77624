"""Write docs/report.jpg from two public-domain portraits that are warped to move.

PYTHONPATH=tests python scripts/report_picture.py
"""

import tempfile
from pathlib import Path

import cv2
import numpy as np
from browsers import chromium
from support import FACES, write_video

import headwise

PICTURE = Path(__file__).parents[1] / "docs" / "report.jpg"
TIMES, TILE, SIDE = np.arange(0, 20, 0.04), 320, 130


def burst(start: float, length: float, strokes: float = 0) -> np.ndarray:
    share = np.clip((TIMES - start) / length, 0, 1)
    return np.sin(np.pi * share) * np.cos(np.pi * strokes * share)


def tile(who: int, right: float, down: float, roll: float) -> np.ndarray:
    """Shifting the middle of a face more than its edge looks like a turn."""
    picture, (x, y), side = FACES[who]
    v, u = np.mgrid[:TILE, :TILE] / SIDE - TILE / SIDE / 2
    head = np.exp(-((np.hypot(u, v) / 0.85) ** 6))
    bulge, angle = np.exp(-((u / 0.38) ** 2) - (v / 0.5) ** 2), roll * head
    u, v = u * np.cos(angle) + v * np.sin(angle), v * np.cos(angle) - u * np.sin(angle)
    places = np.float32((x + side * (u - right * bulge), y + side * (v - down * bulge)))
    return cv2.remap(picture, *places, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def main() -> None:
    first = 0.2 * burst(6, 6), 0.1 * burst(2, 2, 7) + 0.1 * burst(15, 2, 6), 0.1 * burst(11, 5, 1)
    second = 0.13 * burst(8, 2, 7) - 0.2 * burst(13, 6), 0.1 * burst(0, 7, 1), 0.4 * burst(4, 1.6)
    moves = zip(np.transpose(first), np.transpose(second), strict=True)
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        frames = [np.hstack((tile(0, *a), tile(1, *b))) for a, b in moves]
        video, report = write_video(Path(folder, "portraits.mp4"), frames), Path(folder, "r.html")
        headwise.track(video).named({0: "Grace Hopper", 1: "Eileen Collins"}).report(report)
        page = browser.new_page(viewport={"width": 1100, "height": 680})
        page.goto(report.as_uri())
        page.locator(".lane").first.click(position={"x": 480, "y": 80})
        page.wait_for_timeout(2000)
        page.evaluate("scrollTo(0, 0)")
        top = page.locator(".person").first.bounding_box()["y"] - 8
        last = page.locator(".lane").last.bounding_box()
        clip = {"x": 0, "y": top, "width": 1100, "height": last["y"] + last["height"] - top}
        page.screenshot(path=PICTURE, clip=clip, quality=82, full_page=True)


if __name__ == "__main__":
    main()
