"""What the keys of other programs' calibrations mean.

OpenCV fixes no names, so every script has its own. A key that could change the result is either
understood or refused; the rest (dates, boards, errors, rectification) is passed over.
"""

import math
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from headwise.errors import InputError

_TERMS = ("k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6", "s1", "s2", "s3", "s4", "taux", "tauy")
_CAMERA, _IMAGE = "(?:cam|camera)?", "(?:im|img|image|frame|cam|camera|video|calib)?"
# Matched against keys in lower case, without separators.
_ROLES = {
    "matrix": rf"{_CAMERA}(?:k|intrinsics?)(?:mat|matrix|mtx)?|{_CAMERA}(?:matrix|mat|mtx)",
    "lens": rf"(?:{_CAMERA}|lens)(?:d|dist|distort|distortion)?"
    r"(?:coeff?s?|coeff?icients?|params|parameters|vector|matrix)?|kc",
    "size": rf"{_IMAGE}(?:size|res|resolution|shape|dims?|dimensions?)",
    "width": rf"{_IMAGE}(?:width|w)|resolutionx",
    "height": rf"{_IMAGE}(?:height|h)|resolutiony",
    "fx": "fx|fu",
    "fy": "fy|fv",
    "cx": "cx|cu|ppx|u0",
    "cy": "cy|cv|ppy|v0",
    "skew": "skew",
    "rotation": "rotation",
    "translation_mm": "translationmm",
    **{term: term for term in _TERMS},
}
_LENS_MODEL = re.compile("(distortion|lens|camera|projection)(model|type)|modeltype")
_PLAIN_LENS = re.compile(
    "|none|pinhole|perspective|plumbbob|rational(polynomial)?|radtan8?|radialtangential"
    "|(distortion)?brown(conrady)?|(full)?opencv|standard"
)
_OTHER_LENS = re.compile("fisheye|equidistant|kannala|omni|sphere|theta|inversebrown|modifiedbrown")
_MAY_BE_LENS = re.compile(r"dist(?!ance)|coef|radial|tangent|lens|fisheye|^(xi|[kpsd]\d)$")
_NOT_THE_CAMERA = re.compile("board|pattern|target|grid|square|marker|header|err|std|flag|^fix")
_RIG_SHIFT = re.compile("t|translation(vector)?")
_MOST_NUMBERS = 16


class _Entry(NamedTuple):
    key: str  # as the file spells it
    numbers: tuple[float, ...]


def camera_fields(documents: list[Any]) -> dict[str, Any]:
    """The keyword arguments of `Camera`, from parsed YAML, XML or JSON."""
    found: dict[str, _Entry] = {}
    names_its_lens = False
    for key, value in _leaves(documents, set()):
        name = _plain(key)
        if _LENS_MODEL.fullmatch(name) or name in ("model", "type"):
            names_its_lens |= _is_plain_lens(key, str(value))
        elif role := _role(name):
            entry = _Entry(key, _numbers(key, value))
            if (first := found.setdefault(role, entry)).numbers != entry.numbers:
                raise InputError(
                    f"holds two cameras, or two values for one, under {first.key} and {key}; "
                    "keep only this camera's"
                )
        else:
            _refuse_if_it_matters(key, value)
    fields = _pinhole(found)
    fields |= _size(found, fields["cx"], fields["cy"])
    fields["distortion"] = _lens(found, fields, names_its_lens)
    if "translation_mm" in found:
        fields |= {
            key: found[key].numbers for key in ("rotation", "translation_mm") if key in found
        }
    return fields


def intrinsics(matrix: Sequence[float]) -> dict[str, Any]:
    fx, skew, cx, _, fy, cy, *last = matrix
    if last != [0, 0, 1]:
        raise InputError(f"the camera matrix ends in {last}, expected [0, 0, 1]")
    if abs(skew) > 0.005 * abs(fx):  # a third of a degree
        raise InputError(f"the camera has a skew of {skew:g}; calibrate without skew")
    return {"fx": fx, "fy": fy, "cx": cx, "cy": cy}


def _plain(key: str) -> str:
    """`Camera.fx` is `fx`, and `distCoeffs` is `dist_coeffs`."""
    return re.sub("[^a-z0-9]", "", key.rpartition(".")[2].lower())


def _role(name: str) -> str | None:
    is_bare = name in ("", "cam", "camera", "lens", "params", "parameters", "vector")
    matches = (role for role, pattern in _ROLES.items() if re.fullmatch(pattern, name))
    return None if is_bare else next(matches, None)


def _leaves(node: Any, seen: set[int]) -> Iterator[tuple[str, Any]]:
    """Each key with its number, text or matrix, at any depth."""
    if not isinstance(node, dict | list) or id(node) in seen:  # YAML's aliases can repeat
        return
    seen.add(id(node))
    for key, value in node.items() if isinstance(node, dict) else (("", item) for item in node):
        name = _plain(key)
        if _NOT_THE_CAMERA.search(name):
            continue
        if name == "roi":  # ROS's crop is a map; OpenCV's list is of the undistorted picture
            if isinstance(value, dict) and any(_is_set(v) for k, v in value.items() if "offs" in k):
                raise InputError("has a roi with an offset; calibrate the cropped picture")
            continue
        holds_keys = isinstance(value, dict) and "data" not in value
        holds_maps = isinstance(value, list) and any(isinstance(item, dict) for item in value)
        if holds_keys and (_MAY_BE_LENS.search(name) or _RIG_SHIFT.fullmatch(name)):
            for inner, setting in value.items():
                if not _role(_plain(inner)) and _is_set(setting, words=False):
                    yield f"{key}_{inner}" if _MAY_BE_LENS.search(name) else key, setting
        if holds_keys or holds_maps:
            yield from _leaves(value, seen)
        elif key:
            yield key, value


def _numbers(key: str, value: Any) -> tuple[float, ...]:
    if isinstance(value, dict):
        value = value.get("data")
    waiting: list[Any] = [] if value in (None, "", "null") else [value]
    numbers: list[float] = []
    for _ in range(4 * _MOST_NUMBERS):
        if not waiting:
            return tuple(numbers)
        item = waiting.pop(0)
        if isinstance(item, list):
            waiting[:0] = item
            continue
        try:
            numbers.append(float(item))
        except TypeError, ValueError:
            raise InputError(f"{key} holds '{str(item)[:30]}', which is not a number") from None
    raise InputError(f"{key} holds too many numbers to be part of one camera")


def _is_set(value: Any, words: bool = True) -> bool:
    try:
        return any(_numbers("", value))
    except InputError:
        return words and str(value)[:6].lower() not in ("false", "no", "off", "none")


def _is_plain_lens(key: str, model: str) -> bool:
    """A bare `model` or `type` may also be the device's, which says nothing."""
    name = re.sub("[^a-z0-9]", "", model.lower())
    if _PLAIN_LENS.fullmatch(name):
        return name not in ("", "pinhole")  # Kalibr's fisheyes are pinholes too
    if _LENS_MODEL.fullmatch(_plain(key)) or _OTHER_LENS.search(name):
        raise InputError(
            f"{key} is '{model}', but only a pinhole with OpenCV's plain distortion is read, "
            "not a fisheye or another lens model; undistort the pictures first"
        )
    return False


def _refuse_if_it_matters(key: str, value: Any) -> None:
    name = _plain(key)
    if "fisheye" in name and _is_set(value):
        raise InputError(f"{key} says that the lens is a fisheye; undistort the pictures first")
    if _MAY_BE_LENS.search(name) and _is_set(value, words=not isinstance(value, str)):
        raise InputError(
            f"{key} may describe the lens, but is not understood; give OpenCV's coefficients "
            "as distortion_coefficients, or remove it"
        )
    if _RIG_SHIFT.fullmatch(name) and _is_set(value, words=False):
        raise InputError(
            f"{key} may place the camera on a rig, in unknown units; give rotation and "
            "translation_mm, or remove it"
        )


def _one(entry: _Entry) -> float:
    if len(entry.numbers) != 1 or not math.isfinite(entry.numbers[0]):
        raise InputError(f"{entry.key} should be one number, not {list(entry.numbers)}")
    return entry.numbers[0]


def _pinhole(found: dict[str, _Entry]) -> dict[str, Any]:
    if "matrix" in found:
        key, numbers = found["matrix"]
        if len(numbers) == 9:
            return intrinsics(numbers)
        if len(numbers) != 4:  # Kalibr's
            raise InputError(f"{key} holds {len(numbers)} numbers, not a 3x3 camera matrix")
        fx, fy, cx, cy = numbers
    elif {"fx", "fy", "cx", "cy"} <= set(found):
        fx, fy, cx, cy = (_one(found[name]) for name in ("fx", "fy", "cx", "cy"))
    else:
        raise InputError("has no camera_matrix or K, nor all of fx, fy, cx and cy")
    skew = _one(found["skew"]) if "skew" in found else 0
    return intrinsics((fx, skew, cx, 0, fy, cy, 0, 0, 1))


def _size(found: dict[str, _Entry], cx: float, cy: float) -> dict[str, int]:
    sides: dict[str, int] = {
        side: round(_one(found[side])) for side in ("width", "height") if side in found
    }
    if sides or "size" not in found:
        return sides
    key, numbers = found["size"]
    if len(numbers) not in (2, 3) or not all(0 < number < math.inf for number in numbers):
        raise InputError(f"{key} should be a width and a height, not {list(numbers)}")
    # Scripts store NumPy's (height, width) under the same names; the centre tells which it is.
    long, short = sorted(map(round, numbers[:2]), reverse=True)
    return {"width": long, "height": short} if cx >= cy else {"width": short, "height": long}


def _lens(found: dict[str, _Entry], pinhole: dict[str, Any], is_named: bool) -> tuple[float, ...]:
    terms = [_one(found[term]) if term in found else 0.0 for term in _TERMS]
    if "lens" not in found:
        if "k4" in found and not {"p1", "p2"} & set(found) and not is_named:
            raise InputError("has k1 to k4 without p1 and p2, as a fisheye has")
        length = next(n for n in (0, 5, 8, 12, 14) if not any(terms[n:]))
        return tuple(terms[:length])
    key, numbers = found["lens"]
    if any(terms) and terms[: len(numbers)] != list(numbers):
        raise InputError(f"{key} disagrees with the terms k1, k2, ... beside it")
    # OpenCV's fisheye calibration is saved under the same keys, and always has four terms.
    if len(numbers) == 4 and any(numbers) and not is_named:
        is_wide = pinhole["fx"] < 0.8 * pinhole["cx"]
        if is_wide or max(map(abs, numbers[2:])) > 0.005:
            raise InputError(
                f"the four terms of {key} look like a fisheye's: undistort the pictures first. "
                "If they are k1, k2, p1 and p2, add 'distortion_model: plumb_bob'"
            )
    return numbers
