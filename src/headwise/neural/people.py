"""The shipped networks that serve every model: same person, and whole head."""

from functools import cache

from headwise.io.archive import SHIPPED_FOLDER, Archive, open_archive
from headwise.neural.likeness import LikenessOdds, LikenessReader
from headwise.neural.locator import Sigma
from headwise.neural.pose import PosePredictor
from headwise.neural.runtime import Runtime
from headwise.neural.whole_head import WholeHeadReader

SHIPPED_PATH = SHIPPED_FOLDER / "people.headwise"


@cache
def _archive() -> Archive:
    return open_archive(SHIPPED_PATH)


@cache
def likeness_reader(runtime: Runtime) -> LikenessReader:
    odds = LikenessOdds(**_archive().description["likeness"])
    network = runtime.load(_archive().network("likeness"))
    return LikenessReader(network, _archive().arrays("likeness")["whitening"], odds)


@cache
def whole_head_reader(runtime: Runtime) -> WholeHeadReader:
    tuning = _archive().description["whole_head"]
    predictor = PosePredictor(runtime.load(_archive().network("whole_head")), turns=False)
    return WholeHeadReader(predictor, Sigma(**tuning["sigma"]), tuning["min_score"])
