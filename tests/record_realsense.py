"""Record FOLDER/picture.npy and a receding wall through a software RealSense device.

Of its 30 frames, number 7 has no depth, and the clock steps back at number 15.
"""

import sys
import time
from pathlib import Path

import numpy as np
import pyrealsense2 as rs

folder, device = Path(sys.argv[1]), rs.software_device()
pictures = np.full((120, 160), 6000, np.uint16), np.load(folder / "picture.npy")
sensors, profiles = [device.add_sensor("Depth"), device.add_sensor("Color")], []
kinds = ((rs.stream.depth, rs.format.z16, 2, 150), (rs.stream.color, rs.format.rgb8, 3, 300))
for number, (kind, layout, size, focal) in enumerate(kinds):
    lens, stream = rs.intrinsics(), rs.video_stream()
    lens.height, lens.width = stream.height, stream.width = pictures[number].shape[:2]
    lens.fx, lens.fy, lens.ppx, lens.ppy = focal, focal, lens.width / 2, lens.height / 2
    stream.type, stream.fmt, stream.bpp, stream.intrinsics = kind, layout, size, lens
    stream.index, stream.uid, stream.fps = 0, number, 30
    profiles.append(sensors[number].add_video_stream(stream, True))
sensors[0].add_read_only_option(rs.option.depth_units, 0.00025)
extrinsics = rs.extrinsics()
extrinsics.rotation = [0.9998, 0, -0.02, 0, 1, 0, 0.02, 0, 0.9998]  # by column
extrinsics.translation = [0.015, 0, 0]
profiles[0].register_extrinsics_to(profiles[1], extrinsics)
recorder = rs.recorder(str(folder / "recording.db3"), device)
for sensor, profile in zip(recorder.query_sensors(), profiles, strict=True):
    sensor.open(profile)
    sensor.start(lambda frame: None)
for index in range(30):
    shown = pictures[0] + np.uint16(4 * index), pictures[1]
    for sensor, profile, pixels in zip(sensors, profiles, shown, strict=True):
        if index == 7 and sensor is sensors[0]:
            continue
        frame = rs.software_video_frame()
        frame.bpp, frame.stride = pixels.strides[1], pixels.strides[0]
        frame.pixels, frame.profile = pixels, profile.as_video_stream_profile()
        frame.timestamp, frame.frame_number = 5000 + index % 15 * 1000 / 30, index
        frame.domain, frame.depth_units = rs.timestamp_domain.hardware_clock, 0.00025
        sensor.on_video_frame(frame)
    time.sleep(1 / 30)
for sensor in recorder.query_sensors():
    sensor.stop()
    sensor.close()
