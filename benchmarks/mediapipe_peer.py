"""Run in MediaPipe's own environment: mean milliseconds a frame, and the share with a face."""

import json
import sys
import time

import mediapipe
import numpy as np

frames, still, faces = np.load(sys.argv[1]), sys.argv[2] == "still", int(sys.argv[3])
with mediapipe.solutions.face_mesh.FaceMesh(static_image_mode=still, max_num_faces=faces) as mesh:
    rounds = []
    for _ in range(5):
        start = time.perf_counter()
        found = [bool(mesh.process(frame).multi_face_landmarks) for frame in frames]
        rounds.append((time.perf_counter() - start) / len(frames))
print(json.dumps({"ms": 1000 * float(np.median(rounds)), "found": float(np.mean(found))}))
