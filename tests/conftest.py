import os
import signal
from pathlib import Path

import pytest
from hypothesis import settings
from support import PORTRAIT, scene

import headwise

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")
# A run in the background ignores Ctrl-C, and so would the commands that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def data():
    """The real data sets, which are not part of the project."""
    folder = Path(os.environ.get("HEADWISE_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("the real data is not here")
    return folder


@pytest.fixture(scope="session")
def people(data):
    from headwise.research.synthesis.people import People

    return People(data / "heads")


@pytest.fixture(scope="session")
def estimator():
    return headwise.Estimator()


@pytest.fixture(scope="session")
def clean_head(estimator):
    (head,) = estimator.estimate(PORTRAIT)
    return head


@pytest.fixture(scope="session")
def own_data(tmp_path_factory):
    """A user's folder: three people with twelve rolled pictures each."""
    from PIL import Image

    folder = tmp_path_factory.mktemp("own")
    lines = ["image,subject,video,yaw,pitch,roll"]
    for person in range(3):
        for number, roll in enumerate(range(-22, 23, 4)):
            picture = scene((80, 80, 90 + 6 * person, roll), size=(160, 160))
            Image.fromarray(picture).save(folder / f"{person}_{number}.png")
            lines.append(f"{person}_{number}.png,p{person},v{number % 2},10.5,-5,{roll}")
    (folder / "labels.csv").write_text("\n".join(lines) + "\n")
    return folder
