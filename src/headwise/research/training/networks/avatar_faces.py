"""Rendered faces, for what the photographs' labels get wrong: strong pitch, and expression."""

import math

import cv2
import numpy as np

from headwise.arrays import Array
from headwise.geometry import rotations
from headwise.geometry.camera import Camera
from headwise.geometry.crop import Region, crop, to_grey
from headwise.geometry.face import CENTRE_FROM_EYES_MM, REGION_SIDE_MM, head_region
from headwise.geometry.placement import Placement
from headwise.research.synthesis.avatars import Avatar, Light
from headwise.research.training.networks.corpus import Face, Scene

_SIZE, _FACE_SIDE, _FACE_SIDE_IN_HEAD = 100, 68, 38
_EXCLUSIVE = {"shout": "jaw_open", "blink": "squint"}


def avatar_faces(
    avatars: list[Avatar], backgrounds: list[Scene], count: int, rng: np.random.Generator
) -> list[Face]:
    """Each at one pose with two expressions."""
    faces = []
    for _ in range(count):
        yaw = rng.uniform(-92, 92) if rng.random() < 0.45 else rng.normal(0, 22)
        pitch = rng.uniform(-66, 48) if rng.random() < 0.7 else rng.normal(-8, 14)
        rotation = rotations.from_euler((yaw, pitch, rng.normal(0, 9)))
        (picture, twin), region = _pictures(avatars, backgrounds, rotation, 2, rng)
        faces.append(Face(picture, region, rotation, twin=twin))
    return faces


def avatar_backs(
    avatars: list[Avatar], backgrounds: list[Scene], count: int, rng: np.random.Generator
) -> list[tuple[Array, Region]]:
    """Heads from behind, which show no face."""
    backs = []
    for _ in range(count):
        rotation = rotations.from_euler((rng.uniform(138, 222), *rng.normal(0, (15, 8))))
        (picture,), region = _pictures(avatars, backgrounds, rotation, 1, rng)
        backs.append((picture, region._replace(angle=0.0)))
    return backs


def avatar_heads(
    avatars: list[Avatar], backgrounds: list[Scene], count: int, rng: np.random.Generator
) -> list[Face]:
    """Whole heads from all sides, most of them with other hair and clothes. Regions are heads'."""
    styles = [
        _restyled(avatar, backgrounds, rng) for avatar in avatars for _ in range(count // 1500)
    ]
    heads = []
    for _ in range(count):
        yaw = rng.uniform(-180, 180) if rng.random() < 0.55 else rng.uniform(55, 305)
        rotation = rotations.from_euler((yaw, 0, 0)) @ rotations.from_euler(
            (0, rng.normal(-8, 18), rng.normal(0, 7))
        )
        rotation = rotations.about(0, rng.normal(0.08, 0.18)) @ rotation  # the camera's height
        cast = styles if styles and rng.random() < 0.7 else avatars
        (picture,), face = _pictures(cast, backgrounds, rotation, 1, rng, _FACE_SIDE_IN_HEAD, yaw)
        heads.append(Face(picture, head_region(face, rotation), rotation))
    return heads


def _restyled(avatar: Avatar, backgrounds: list[Scene], rng: np.random.Generator) -> Avatar:
    shade = 15 + 190 * rng.random() ** 2
    strands = rng.normal(shade, 4 + 0.3 * shade * rng.random(), rng.integers(12, 200, 2))
    clothes = backgrounds[rng.integers(len(backgrounds))].picture
    contrast = rng.random()
    clothes = contrast * clothes + (1 - contrast) * rng.uniform(10, 245)
    return avatar.restyled(strands.clip(0, 255).astype(np.uint8), clothes.astype(np.uint8))


def _pictures(
    avatars: list[Avatar],
    backgrounds: list[Scene],
    rotation: Array,
    count: int,
    rng: np.random.Generator,
    face_side: float = _FACE_SIDE,
    yaw: float | None = None,
) -> tuple[list[Array], Region]:
    avatar = avatars[rng.integers(len(avatars))]
    distance = 380 * 6 ** rng.random()
    focal, middle = face_side * distance / REGION_SIDE_MM, (_SIZE - 1) / 2
    camera = Camera(focal, focal, middle, middle, _SIZE, _SIZE)
    eyes = rotation @ -CENTRE_FROM_EYES_MM
    placement = Placement(rotation, np.array((eyes[0], eyes[1], distance)))
    if yaw is None:
        yaw, pitch, _ = rotations.angles_of(rotation)
        neck = np.clip(yaw * rng.random(), -55, 55)
    else:  # the torso says little about where a head points
        pitch, neck = rng.normal(-8, 12), np.clip(rng.normal(0, 30), -75, 75)
    torso = rotations.from_euler((yaw - neck, pitch * rng.uniform(0.1, 0.9), rng.normal(0, 5)))
    lamp = rng.normal((0, -0.4, -0.7), 0.55)
    light = Light(tuple(lamp / np.linalg.norm(lamp)), rng.uniform(0.25, 0.8), rng.uniform(0.2, 0.9))
    scene = backgrounds[rng.integers(len(backgrounds))].picture
    height, width = scene.shape
    behind = Region(width * rng.uniform(0.3, 0.7), height * rng.uniform(0.3, 0.7), 0.5 * height)
    background = cv2.cvtColor(crop(scene, behind, _SIZE), cv2.COLOR_GRAY2RGB)
    proportions = np.exp(rng.normal(0, 0.035, 3))
    pictures = [
        avatar.draw(
            background,
            placement,
            camera,
            _expression(avatar, rng, least=number),
            torso=torso,
            light=light,
            proportions=proportions,
        )
        for number in range(count)
    ]
    return list(map(to_grey, pictures)), placement.region(camera)


def _expression(avatar: Avatar, rng: np.random.Generator, least: int) -> dict[str, float]:
    names = rng.choice(list(avatar.expressions), rng.integers(least, 3 + least), replace=False)
    clashing = [_EXCLUSIVE.get(name) for name in names]
    return {name: 1.15 * math.sqrt(rng.random()) for name in names if name not in clashing}
