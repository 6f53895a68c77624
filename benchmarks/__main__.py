import argparse
import tempfile
from pathlib import Path

from benchmarks import accuracy, commands, models, papers, people, tracking
from benchmarks.harness import Bench

PARTS = {
    part.__name__: part
    for part in (
        *(models.stills, models.photographs, models.tracking, models.depth, models.crowds),
        *(papers.features, papers.svr, papers.rvm, papers.leave_two_out),
        *(
            commands.startup,
            commands.video,
            commands.photos,
            commands.batch,
            commands.memory,
            commands.live,
        ),
        *(accuracy.accuracy, accuracy.hard_cases, people.people, people.people_speed),
        tracking.flow,
    )
}

parser = argparse.ArgumentParser(description="Time headwise beside its peers (Linux).")
parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; by default all")
parser.add_argument("--data", type=Path, default=Path("../shared/data"))
parser.add_argument("--peer-python", type=Path, default=Path(".venv-mediapipe/bin/python"))
options = parser.parse_args()
print("| What | headwise | Beside it |\n|---|---|---|")
for name in options.parts or PARTS:
    with tempfile.TemporaryDirectory() as scratch:
        PARTS[name](Bench(options.data, Path(scratch), options.peer_python))
