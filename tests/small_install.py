"""Estimate, track and draw on PICTURE.npy with only NumPy, ONNX Runtime and OpenCV.

Any other library is hidden, so this also runs where they are installed.
"""

import sys

import numpy as np


class OnlyTheThree:
    @staticmethod
    def find_spec(name, path, target=None):
        known = {"headwise", "numpy", "onnxruntime", "cv2", *sys.stdlib_module_names}
        if name.partition(".")[0] not in known and not name.startswith("_"):
            raise ModuleNotFoundError(f"No module named '{name}'", name=name)


def check(picture):
    import cv2

    import headwise

    camera = headwise.Camera(500, 500, 256, 300, distortion=(0.1, 0, 0, 0))
    depth = np.full(picture.shape[:2], 900, np.uint16)
    for model in ("accurate", "svr", "svr-rgbd", "rvm", "rvm-cascade", "default"):
        try:
            estimator = headwise.Estimator(model)
        except headwise.ModelError as error:
            if "Viola-Jones" not in str(error) or hasattr(cv2, "CascadeClassifier"):
                raise
            print(error)
            continue
        seen = {"camera": camera, "depth": depth if model == "svr-rgbd" else None}
        tracker = headwise.Tracker(estimator)
        (still,) = estimator.estimate(picture, **seen)
        (tracked,) = [tracker.update(picture, n / 30, **seen) for n in range(5)][-1]
        assert tracked.track_id == 0
        assert (headwise.draw(picture, [tracked]) != picture).any()
        print(model, still)
    assert estimator.estimate(picture, depth=depth, camera=camera)
    gestures, monitor = headwise.GestureDetector(), headwise.AttentionMonitor(neutral=(90, 0, 0))
    told = []
    for n in range(25):
        told += gestures.update([tracked], n / 10) + monitor.update([tracked], n / 10)
    assert [event.event for event in told + gestures.finish()] == ["away"]
    lacking = {
        "pillow": lambda: estimator.estimate(__file__),
        "scipy": lambda: still.rotation,
        "av": lambda: headwise.track("-"),
        "": lambda: headwise.train("data"),
    }
    for package, feature in lacking.items():
        message = "it worked"
        try:
            feature()
        except ImportError as error:
            message = str(error)
        assert f"pip install {package}" in message, message


if __name__ == "__main__":
    sys.meta_path.insert(0, OnlyTheThree)
    check(np.load(sys.argv[1]))
