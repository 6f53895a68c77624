"""The kinds of result that an evaluation shows. Each knows its numbers and how to look."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from headwise.arrays import Array
from headwise.reports.drawing import annotated
from headwise.reports.page import ANGLE_COLOURS, Html, image, new_figure, tag
from headwise.research.evaluation.result import ANGLES, Evaluation

_GRID_STEP_DEG = 10
_WORST = 10


@dataclass
class Section:
    title: str
    note: str

    def data(self) -> Any:
        raise NotImplementedError

    def table(self) -> list[list[str]]:
        """A header and rows of text."""
        return []

    def pictures(self) -> Iterator[Html]:
        return iter(())


@dataclass
class Skipped(Section):
    causes: dict[str, str]

    def data(self) -> Any:
        return self.causes

    def table(self) -> list[list[str]]:
        return [["what", "why"], *map(list, self.causes.items())]


@dataclass
class Scores(Section):
    rows: dict[str, dict[str, Any]]  # summaries by name, with any extra figures

    def data(self) -> Any:
        return self.rows

    def table(self) -> list[list[str]]:
        every = ("protocol", "order", "faces", "found", *ANGLES, "mae", "geodesic")
        extra = (
            "skipped_folds",
            "unmatched_per_picture",
            "vectors",
            "extraction_ms",
            "regression_ms",
        )
        keys = [key for key in (*every, *extra) if any(key in row for row in self.rows.values())]
        body = [
            [name, *(_cell(key, row.get(key)) for key in keys)] for name, row in self.rows.items()
        ]
        return [["", *(key.replace("_", " ").replace("mae", "MAE") for key in keys)], *body]


def _cell(key: str, value: Any) -> str:
    if isinstance(value, dict):
        return f"{value['mean']:.2f} / {value['deviation']:.2f}"
    if isinstance(value, float):
        return f"{value:.1%}" if key == "found" else f"{value:.{3 if key.endswith('_ms') else 2}f}"
    return "" if value is None else str(value)


@dataclass
class Sweep(Scores):
    """Rows named by the value of one setting."""

    setting: str

    def pictures(self) -> Iterator[Html]:
        figure, values = new_figure(8, 3.2), [float(name) for name in self.rows]
        errors = figure.subplots()
        for angle, colour in ANGLE_COLOURS.items():
            errors.plot(
                values,
                [row[angle]["mean"] for row in self.rows.values()],
                ".-",
                color=colour,
                label=angle,
            )
        counts = errors.twinx()
        counts.plot(
            values, [row["vectors"] for row in self.rows.values()], "k:", label="relevance vectors"
        )
        errors.set(xlabel=self.setting, ylabel="mean error (degrees)", ylim=(0, None))
        counts.set(ylabel="relevance vectors", ylim=(0, None))
        figure.legend(loc="outside upper center", ncols=4, frameon=False)
        yield image(figure, self.title)


@dataclass
class PoseGrids(Section):
    result: Evaluation

    def _grids(self) -> Iterator[tuple[str, Array, Array, dict[str, Array]]]:
        angles, found = self.result.true_angles(), self.result.found
        cells = np.rint(angles / _GRID_STEP_DEG).astype(int)
        errors = np.nan_to_num(self.result.errors().mean(1))
        for across in (0, 2):
            low = cells[:, (1, across)].min(0)
            sums = np.zeros((*(cells[:, (1, across)].max(0) - low + 1), 3))
            np.add.at(
                sums,
                tuple((cells[:, (1, across)] - low).T),
                np.column_stack((np.ones(len(found)), found, errors)),
            )
            count, hits, error = np.where(sums[..., :1] > 0, sums, np.nan).transpose(2, 0, 1)
            with np.errstate(invalid="ignore"):
                layers = {
                    "detection rate (%)": 100 * hits / count,
                    "samples": count,
                    "MAE (degrees)": error / hits,
                }
            rows, columns = (
                (np.arange(n) + start) * _GRID_STEP_DEG
                for n, start in zip(count.shape, low, strict=True)
            )
            yield ANGLES[across], columns, rows, layers

    def data(self) -> Any:
        return {
            f"{name}-pitch": {name: columns, "pitch": rows, **layers}
            for name, columns, rows, layers in self._grids()
        }

    def pictures(self) -> Iterator[Html]:
        figure = new_figure(9, 5)
        for plots, (name, columns, rows, layers) in zip(
            figure.subplots(2, 3), self._grids(), strict=True
        ):
            half = _GRID_STEP_DEG / 2
            extent = (columns[0] - half, columns[-1] + half, rows[0] - half, rows[-1] + half)
            styles: tuple[dict[str, Any], ...] = (
                {"vmax": 100, "cmap": "viridis"},
                {"cmap": "cividis"},
                {"vmax": 15, "cmap": "magma_r"},
            )
            for plot, (title, values), style in zip(plots, layers.items(), styles, strict=True):
                figure.colorbar(
                    plot.imshow(
                        values, origin="lower", extent=extent, aspect="auto", vmin=0, **style
                    )
                )
                plot.set(title=title, xlabel=name, ylabel="pitch")
        yield image(figure, self.title)


@dataclass
class ShareCurve(Section):
    result: Evaluation

    def data(self) -> Any:
        shares = np.arange(0, 100)
        errors = np.percentile(self.result.errors()[self.result.found], shares, axis=0)
        return {"share_percent": shares, **dict(zip(ANGLES, errors.T, strict=True))}

    def pictures(self) -> Iterator[Html]:
        figure, curves = new_figure(8, 3), self.data()
        plot = figure.subplots()
        for angle, colour in ANGLE_COLOURS.items():
            plot.plot(curves["share_percent"], curves[angle], color=colour, label=angle)
        plot.set(
            xlabel="share of the faces found (%)", ylabel="error at most (degrees)", ylim=(0, None)
        )
        plot.grid(alpha=0.3)
        plot.legend(frameon=False)
        yield image(figure, self.title)


@dataclass
class WorstCases(Section):
    result: Evaluation

    def data(self) -> Any:
        result, geodesic = self.result, self.result.geodesic()
        truth, answers = result.true_angles(), result.predicted_angles()
        return [
            {
                "face": n,
                "name": result.faces[n][0].name,
                "geodesic": geodesic[n],
                "label": truth[n],
                "answer": answers[n],
            }
            for n in np.argsort(-geodesic)[: min(_WORST, int(result.found.sum()))]
        ]

    def pictures(self) -> Iterator[Html]:
        for case in self.data():
            sample, label = self.result.faces[case["face"]]
            picture = annotated(sample.load(), [])
            if label.box:
                x, y, w, h = label.box
                top, left = max(round(y - h / 4), 0), max(round(x - w / 4), 0)
                picture = picture[top : round(y + 1.25 * h), left : round(x + 1.25 * w)]
            scale = 176 / max(picture.shape[:2])
            picture = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
            lines = (
                f"{key} {', '.join(f'{a:.0f}' for a in case[key])}" for key in ("label", "answer")
            )
            caption = "\n".join((f"{case['geodesic']:.0f}° off: {case['name'][-40:]}", *lines))
            yield tag("figure", image(picture, case["name"]), tag("figcaption", caption))
