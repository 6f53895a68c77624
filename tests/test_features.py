import numpy as np
import pytest
from scipy import ndimage
from skimage import feature, filters
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from support import PORTRAIT

from headwise import features
from headwise.classical.features import (
    FEATURES,
    DepthHog,
    Gabor,
    Hog,
    Hpc,
    IntensityGrid,
    Lbp,
    Mcdp,
    Patch,
)
from headwise.classical.features.grid import LIGHT_NORMALISATIONS
from headwise.classical.features.lbp import lbp_codes
from headwise.regressors import SupportVectorRegressor

FACE = PORTRAIT[120:320, 165:365, 1]
Y, X = np.indices((200, 200), dtype=np.float32)
DOME = 900 + ((X - 100) ** 2 + (Y - 100) ** 2) / 250
LENGTHS = {"hog": 2592, "depth-hog": 2592, "lbp": 3200, "depth-lbp": 3200, "gabor": 2800}
LENGTHS |= {"hpc": 9, "mcdp": 512, "grid": 225, "embedding": 393}


@pytest.mark.parametrize("name", FEATURES)
def test_every_descriptor_is_a_transformer_of_the_papers_length(name):
    descriptor = clone(getattr(features, FEATURES[name].__name__)())
    patch = DOME if descriptor.needs_depth else FACE
    rows = descriptor.fit_transform([patch, np.zeros((31, 47), np.uint8)])
    assert rows.shape == (2, LENGTHS[name])
    assert np.isfinite(rows).all()
    pipeline = make_pipeline(descriptor, SupportVectorRegressor(C=1e6))
    patches = [patch, patch[40:, 70:], patch[:130, :150]]
    assert pipeline.fit(patches, [0, 5, 9]).predict(patches) == pytest.approx([0, 5, 9], abs=0.5)


@pytest.mark.parametrize("expected", range(8))
def test_hog_of_a_ramp_fills_one_bin(expected):
    angle = (expected + 0.5) * np.pi / 4
    blocks = Hog().describe(X * np.cos(angle) + Y * np.sin(angle)).reshape(9, 9, 4, 8)
    assert blocks[4, 4] == pytest.approx(np.eye(8)[[expected] * 4] / 2, abs=0.01)


def test_hog_agrees_with_scikit_image():
    smooth = ndimage.gaussian_filter(FACE.astype(float), 1.5)
    reference = feature.hog(smooth, 8, (20, 20), (2, 2), "L2")
    # scikit-image gives each vote to one bin, and takes differences instead of Sobel.
    assert np.corrcoef(Hog(signed=False).describe(smooth), reference)[0, 1] > 0.95


def test_lbp_follows_its_definition():
    def code(window):
        return sum(
            2**bit for bit, n in enumerate((0, 1, 2, 5, 8, 7, 6, 3)) if window[4] > window[n]
        )

    expected = ndimage.generic_filter(FACE[:40, :40], code, 3, mode="nearest")
    assert np.array_equal(lbp_codes(FACE[:40, :40]), expected)
    cell = Lbp().describe(FACE).reshape(20, 20, 8)[1, 2]
    assert cell == pytest.approx(
        np.bincount(expected[10:20, 20:30].ravel() // 32, minlength=8) / 100
    )


def test_gabor_agrees_with_scikit_image():
    face = FACE[::2, ::2].astype(float)
    parts = filters.gabor(
        face - face.mean(), 1 / 10, 2 * np.pi / 7, sigma_x=2.5, sigma_y=2.5, n_stds=5
    )
    assert Gabor().responses(face)[14 + 4] == pytest.approx(np.hypot(*parts), abs=0.05)
    medians = np.sqrt(np.median(np.hypot(*parts).reshape(10, 10, 10, 10), axis=(1, 3))).ravel()
    expected = (medians - medians.mean()) / medians.std(ddof=1)
    assert Gabor().describe(face).reshape(28, 100)[18] == pytest.approx(expected, abs=0.02)


def test_hpc_finds_a_planes_normal_despite_a_flying_pixel():
    normal = np.array((0.3, -0.2, 0.933))
    depth = 900 / (normal[2] + (normal[0] * (X - 99.5) + normal[1] * (Y - 99.5)) * 0.001)
    depth[5, 5] = 300
    assert Hpc().describe(Patch(None, depth, 0.2))[6:] == pytest.approx(normal, abs=0.005)


def test_depth_features_ignore_distance_and_holes():
    holed = DOME + 400
    holed[90:96, 60:66] = holed[150:153, 120:124] = 0
    for descriptor, tolerance in ((Mcdp(), 0.1), (DepthHog(), 0.1)):
        assert descriptor.describe(holed) == pytest.approx(descriptor.describe(DOME), abs=tolerance)
    means = DOME.reshape(4, 50, 4, 50).mean((1, 3)).ravel()
    assert Mcdp().describe(DOME)[-16:] == pytest.approx(
        (means - means.mean()) / means.std(ddof=1), abs=1e-3
    )


def test_the_grid_is_standardised_cell_means():
    means = FACE[:180, :180].reshape(15, 12, 15, 12).mean((1, 3)).ravel()
    expected = (means - means.mean()) / means.std(ddof=1)
    assert IntensityGrid().describe(FACE[:180, :180]) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("light", LIGHT_NORMALISATIONS)
def test_no_light_normalisation_sees_exposure(light):
    grid = IntensityGrid(light=light)
    assert grid.describe(FACE * 0.5) == pytest.approx(grid.describe(FACE), abs=1e-3)
