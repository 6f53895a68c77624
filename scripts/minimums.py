"""Print the oldest version that pyproject.toml allows of each dependency, for `pip install -r`."""

import sys
import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
extras = project["optional-dependencies"]
for requirement in project["dependencies"] + [r for name in sys.argv[1:] for r in extras[name]]:
    if not requirement.startswith("torch"):  # `make lint` installs its minimum, and it is large
        sys.stdout.write(requirement.partition(",")[0].replace(">=", "==") + "\n")
