"""Which detector, features and regressor to train, and with what settings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Any

from headwise.classical.features import FEATURES, Descriptor
from headwise.classical.locators import DETECTORS
from headwise.classical.regressors import REGRESSORS, Regressor
from headwise.errors import UsageError

SELIM_WIDTH = 13.0
_WIDTH_SETTINGS = ("width", "spread")
_MAY_BE_ZERO = ("epsilon", "tol", "embedding.hidden_weight")
_DEFAULTS: dict[str, dict[str, float]] = {"svr": {"C": 40.0, "epsilon": 2.0}}  # for degrees
_EMBEDDING_VECTORS = 8  # more would learn each training person's own zero pose
_DEFAULT_SPREAD, _EMBEDDING_SPREAD = 1.0, 3.0  # corrections to the network vary slowly


@dataclass(frozen=True)
class Recipe:
    """Which detector, features and regressor to train, and with what settings.

    Attributes:
        features: names in a list or parted by commas: `hog`, `lbp`, `gabor`, `grid`, `embedding`,
            `depth-hog`, `depth-lbp`, `hpc` and `mcdp`.
        regressor: `svr`, `rvm` or `rvm-cascade`.
        detector: `network`, `viola-jones`, or `none` for ready crops.
        settings: such as `{"hog.bins": 9, "C": 30}`. The kernel is exp(-d^2 / (2 width^2)); give
            `width`, or `spread`, which is the width over the data's RMS distance from its mean.
        search: values to try for any settings, by cross-validation with folds split by subject.
        components: keep only this many principal components, for a smaller and faster model.
        copies: extra crops of each picture, slightly rolled and shifted.
        mirror: flip half of the copies. Only for labels whose zero is symmetric.
        max_rows: train on a random subset of this size; an SVR needs 12 bytes a pair of rows.

    Raises:
        UsageError: a name is unknown, or a setting's value is not of its kind.

    Example:
        >>> headwise.Recipe("hog,lbp", "svr", settings={"hog.bins": 9}, search={"C": (10, 40)})
    """

    features: Sequence[str] = ("hog",)
    regressor: str = "svr"
    detector: str = "network"
    settings: Mapping[str, Any] = field(default_factory=dict)
    search: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    components: int | None = None
    copies: int = 0
    mirror: bool = False
    max_rows: int = 12_000

    def __post_init__(self) -> None:
        if isinstance(self.features, str):
            object.__setattr__(self, "features", tuple(n.strip() for n in self.features.split(",")))
        for name in self.features or ("",):
            _require(name, "feature", list(FEATURES))
        _require(self.regressor, "regressor", list(REGRESSORS))
        _require(self.detector, "detector", DETECTORS)
        defaults = {
            f"{name}.{key}": value
            for name in self.features
            for key, value in FEATURES[name]().get_params().items()
        }
        defaults |= REGRESSORS[self.regressor]().get_params() | dict.fromkeys(_WIDTH_SETTINGS, 1.0)
        known = [key for key in defaults if key not in ("gamma", "embedding.network")]
        tried = [(key, value) for key, values in self.search.items() for value in values]
        for key, value in (*self.settings.items(), *tried):
            _require(key, "setting", known)
            if not _is_like(value, defaults[key], key in _MAY_BE_ZERO):
                raise UsageError(f"{key} takes a value like {defaults[key]!r}, got {value!r}")
        if self.mirror and not self.copies:
            raise UsageError("mirror flips the copies, so it needs at least one copy")

    @property
    def needs_depth(self) -> bool:
        """Whether any feature reads depth."""
        return any(FEATURES[name].needs_depth for name in self.features)

    def descriptors(self) -> dict[str, Descriptor]:
        """Make the features, with their settings.

        Returns:
            Each descriptor by its name.
        """

        def own(name: str) -> dict[str, Any]:
            pairs = ((key.partition("."), value) for key, value in self.settings.items())
            return {key: value for (owner, _, key), value in pairs if owner == name}

        return {name: FEATURES[name](**own(name)) for name in self.features}

    def _gamma(self, total_variance: float) -> float:
        selims = tuple(self.features) == ("grid",) and self.regressor != "svr"
        spread = _EMBEDDING_SPREAD if "embedding" in self.features else _DEFAULT_SPREAD
        width = self.settings.get("spread", spread) * (total_variance or 1) ** 0.5
        if "spread" not in self.settings:
            width = self.settings.get("width", SELIM_WIDTH if selims else width)
        return 1 / (2 * width**2)

    def make_regressor(self, total_variance: float) -> Regressor:
        """Make the regressor, with its settings.

        Args:
            total_variance: of the training rows, which `spread` is relative to.

        Returns:
            A regressor that is not fitted yet.
        """
        own = {k: v for k, v in self.settings.items() if "." not in k and k not in _WIDTH_SETTINGS}
        if self.regressor == "rvm" and "embedding" in self.features:
            own.setdefault("max_vectors", _EMBEDDING_VECTORS)
        parameters = (
            _DEFAULTS.get(self.regressor, {}) | own | {"gamma": self._gamma(total_variance)}
        )
        return REGRESSORS[self.regressor](**parameters)


def _require(name: str, what: str, known: Sequence[str]) -> None:
    if name not in known:
        raise UsageError(f"unknown {what} '{name}': choose from {', '.join(known)}")


def _is_like(value: Any, default: Any, may_be_zero: bool) -> bool:
    if isinstance(default, tuple):
        parts = value if isinstance(value, tuple | list) else [value]
        return bool(parts) and all(_is_like(part, default[0], may_be_zero) for part in parts)
    if isinstance(default, bool | str):
        return isinstance(value, type(default))
    number = Integral if isinstance(default, int) else Real
    return isinstance(value, number) and (float(value) > 0 or (may_be_zero and value == 0))
