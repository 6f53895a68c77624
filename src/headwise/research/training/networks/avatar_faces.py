"""Rendered faces, for what the photographs' labels get wrong: strong pitch, and expression."""

import math

import cv2
import numpy as np

from headwise.arrays import Array
from headwise.geometry import rotations
from headwise.geometry.camera import Camera
from headwise.geometry.crop import Region, crop, to_grey
from headwise.geometry.face import CENTRE_FROM_EYES_MM, REGION_SIDE_MM
from headwise.geometry.placement import Placement
from headwise.research.synthesis.avatars import Avatar, Light
from headwise.research.training.networks.corpus import Face, Scene

_SIZE, _FACE_SIDE = 100, 68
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


def _pictures(
    avatars: list[Avatar],
    backgrounds: list[Scene],
    rotation: Array,
    count: int,
    rng: np.random.Generator,
) -> tuple[list[Array], Region]:
    avatar = avatars[rng.integers(len(avatars))]
    distance = 380 * 6 ** rng.random()
    focal, middle = _FACE_SIDE * distance / REGION_SIDE_MM, (_SIZE - 1) / 2
    camera = Camera(focal, focal, middle, middle, _SIZE, _SIZE)
    eyes = rotation @ -CENTRE_FROM_EYES_MM
    placement = Placement(rotation, np.array((eyes[0], eyes[1], distance)))
    yaw, pitch, _ = rotations.angles_of(rotation)
    neck = np.clip(yaw * rng.random(), -55, 55)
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
