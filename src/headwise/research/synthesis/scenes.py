"""Depth scenes with known head poses: people, walls and furniture."""

import numpy as np

from headwise.arrays import Array
from headwise.geometry import rotations
from headwise.geometry.camera import Camera
from headwise.geometry.face import REGION_SIDE_MM
from headwise.geometry.placement import Placement
from headwise.research.synthesis.heads import Mesh
from headwise.research.synthesis.people import People, blob, dress, random_rotation
from headwise.research.synthesis.raster import rasterise
from headwise.research.synthesis.sensor import sense


def render_depth(
    camera: Camera,
    heads: list[tuple[Mesh, Placement]],
    rng: np.random.Generator,
    *,
    room_behind_mm: float | None = None,
    hand_share: float = 0.15,
) -> Array:
    """Sensor depth of dressed people, and of a furnished room from `room_behind_mm` back."""
    meshes = [] if room_behind_mm is None else _room(camera, room_behind_mm, rng)
    for head, (rotation, position) in heads:
        parts = dress(head, rotation, rng, hand_share)
        meshes += [Mesh(part.vertices + position, part.triangles) for part in parts]
    depth = np.full((camera.height or 0, camera.width or 0), np.inf, np.float32)
    for mesh in meshes:
        rasterise(*mesh, camera, depth)
    return sense(depth, camera.fx, rng)


def random_scene(people: People, rng: np.random.Generator) -> tuple[Array, Camera, list[Placement]]:
    """A small window of a depth frame that holds up to three people, or none."""
    size, distance = 176, 250 * 11 ** rng.beta(2, 1.6)
    side_px = np.clip(rng.uniform(250, 700) * REGION_SIDE_MM / distance, 24, rng.uniform(50, 90))
    focal = max(side_px * distance / REGION_SIDE_MM, 110)
    camera = Camera(focal, focal, (size - 1) / 2, (size - 1) / 2, size, size)
    placements: list[Placement] = []
    for _ in range(rng.choice(4, p=(0.2, 0.6, 0.15, 0.05))):
        reach = 0.45 if placements else 0.22
        z = distance * (rng.uniform(1.0, 1.8) if placements else 1)
        position = np.array((*rng.uniform(-reach, reach, 2) * size / focal, 1)) * z
        if not placements and rng.random() < 0.25:  # the window shows the chest and arms
            position[1] -= rng.uniform(200, 550)
        apart = (
            abs(position[0] / z - other.position_mm[0] / other.position_mm[2]) > 210 / distance
            for other in placements
        )
        if all(apart):
            rotation = rotations.towards(position) @ random_rotation(rng)
            placements.append(Placement(rotation, position))
    behind = max([distance] + [placement.position_mm[2] + 230 for placement in placements])
    depth = render_depth(
        camera,
        [(people.head(rng), placement) for placement in placements],
        rng,
        room_behind_mm=behind if rng.random() < 0.75 or not placements else None,
    )
    return depth, camera, placements


def _room(camera: Camera, nearest_mm: float, rng: np.random.Generator) -> list[Mesh]:
    wall_mm = nearest_mm + 80 + 2500 * rng.random() ** 2
    corners = np.array(((-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0))) * 1.5 * wall_mm
    wall = Mesh(corners, np.array(((0, 1, 2), (0, 2, 3))))
    slant = rotations.from_euler(rng.uniform(-1, 1, 3) * (25, 8, 0) * (1 - nearest_mm / wall_mm))
    meshes = [wall.placed(slant, np.array((0, 0, wall_mm)))] if rng.random() < 0.85 else []
    for _ in range(rng.integers(0, 10)):
        head_sized = rng.random() < 0.35  # balls, vases and lamps
        radii = rng.uniform(55, 130, 3) if head_sized else 15 * 30 ** rng.random(3)
        turn = rotations.from_euler(rng.normal(0, (40, 15, 15)))
        z = rng.uniform(nearest_mm, wall_mm) + float(abs(turn[2]) @ radii)
        pixel = rng.random((1, 2)) * (camera.width or 0, camera.height or 0)
        centre = camera.rays(pixel)[0] * z
        shape = blob(
            (0, 0, 0), radii, rng.uniform(0.6, 1.2) if head_sized else rng.random() ** 2 + 0.05
        )
        meshes.append(shape.placed(turn, centre))
        if head_sized and rng.random() < 0.5:
            stand = rng.uniform((15, 150, 15), (220, 400, 90))
            meshes.append(blob(np.add(centre, (0, stand[1] + radii[1] * 0.8, 40)), stand, 0.4))
    return meshes
