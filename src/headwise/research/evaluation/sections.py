"""The kinds of result that an evaluation shows. Each knows its numbers and how to look."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from headwise.arrays import Array
from headwise.reports.page import Html, facts, fixed, image, table, tag
from headwise.research.evaluation.figures import ANGLE_COLOURS, as_figure, case_picture, new_figure
from headwise.research.evaluation.glossary import COLUMNS, TERMS
from headwise.research.evaluation.result import ANGLES, Evaluation

_GRID_STEP_DEG = 10
_WORST = 10
_LAYERS = {
    "MAE (degrees)": ("Error", "MAE (°)", "plasma"),
    "detection rate (%)": ("Detection", "faces found (%)", "viridis"),
    "samples": ("Labelled faces", "faces", "cividis"),
}


@dataclass
class Section:
    title: str
    note: str
    about: str = field(default="", kw_only=True)  # what was run, and the paper's counterpart

    def data(self) -> Any:
        raise NotImplementedError

    def table(self) -> list[list[str]]:
        """A header and rows of text."""
        return []

    def pictures(self) -> Iterator[Html]:
        return iter(())

    def terms(self) -> dict[str, str]:
        """What its headings and names mean."""
        return {}

    def html(self) -> Iterator[Html]:
        yield tag("h2", self.title)
        yield tag("p", f"{self.about} {self.note}".strip())
        if rows := self.table():
            yield table(rows[0], rows[1:], "prose" if isinstance(self, Skipped) else "numbers")
        if pictures := list(self.pictures()):
            yield tag("div.figures", *pictures)


@dataclass
class Run(Section):
    """What was run, and on what."""

    settings: dict[str, str]

    def data(self) -> Any:
        return self.settings

    def html(self) -> Iterator[Html]:
        yield tag("h2", self.title)
        yield facts(self.settings)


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
    varied: str = "model"  # what the names are of

    def data(self) -> Any:
        return self.rows

    def _keys(self) -> list[str]:
        return [key for key in COLUMNS if any(key in row for row in self.rows.values())]

    def table(self) -> list[list[str]]:
        keys = self._keys()
        body = [
            [name, *(_cell(key, row.get(key)) for key in keys)] for name, row in self.rows.items()
        ]
        return [[self.varied, *(COLUMNS[key][0] for key in keys)], *body]

    def terms(self) -> dict[str, str]:
        named = [word for name in self.rows for word in re.split(r"[+, ]+", name)]
        named += [row.get("protocol", "") for row in self.rows.values()]
        columns = dict(COLUMNS[key] for key in self._keys())
        return columns | {word: TERMS[word] for word in named if word in TERMS}


def _cell(key: str, value: Any) -> str:
    if isinstance(value, dict):
        return f"{value['mean']:.2f} / {value['deviation']:.2f}"
    if isinstance(value, float):
        return f"{value:.1%}" if key == "found" else f"{value:.{3 if key.endswith('_ms') else 2}f}"
    return "" if value is None else str(value)


@dataclass
class Sweep(Scores):
    """Rows named by the value of one setting."""

    def pictures(self) -> Iterator[Html]:
        values, rows = [float(name) for name in self.rows], self.rows.values()
        figure = new_figure()
        plot = figure.subplots()
        for angle, colour in ANGLE_COLOURS.items():
            plot.plot(values, [row[angle]["mean"] for row in rows], ".-", color=colour, label=angle)
        plot.set(xlabel=self.varied, ylabel="mean error (°)", ylim=(0, None))
        plot.legend(frameon=False)
        yield as_figure(figure, "The error")
        figure = new_figure()
        plot = figure.subplots()
        plot.plot(values, [row["vectors"] for row in rows], "k.-")
        plot.set(xlabel=self.varied, ylabel="relevance vectors", ylim=(0, None))
        yield as_figure(figure, "The size of the model")


@dataclass
class PoseGrids(Section):
    result: Evaluation

    def __post_init__(self) -> None:
        self.about += f" Cells are {_GRID_STEP_DEG}° wide, and blank where there is no face."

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
        grids, half = list(self._grids()), _GRID_STEP_DEG / 2
        for layer, (caption, unit, colours) in _LAYERS.items():
            largest = max(np.nan_to_num(layers[layer]).max() for *_, layers in grids)
            top = 100 if "%" in unit else largest or 1
            for name, columns, rows, layers in grids:
                figure = new_figure()
                plot = figure.subplots()
                edges = (np.append(cells - half, cells[-1] + half) for cells in (columns, rows))
                mesh = plot.pcolormesh(*edges, layers[layer], vmin=0, vmax=top, cmap=colours)
                figure.colorbar(mesh, label=unit)
                plot.set(xlabel=f"labelled {name} (°)", ylabel="labelled pitch (°)")
                yield as_figure(figure, f"{caption}, by {name} and pitch")


@dataclass
class ShareCurve(Section):
    result: Evaluation

    def data(self) -> Any:
        shares = np.arange(0, 100)
        errors = np.percentile(self.result.errors()[self.result.found], shares, axis=0)
        return {"share_percent": shares, **dict(zip(ANGLES, errors.T, strict=True))}

    def pictures(self) -> Iterator[Html]:
        figure, curves = new_figure(), self.data()
        plot = figure.subplots()
        for angle, colour in ANGLE_COLOURS.items():
            plot.plot(curves["share_percent"], curves[angle], color=colour, label=angle)
        plot.set(xlabel="share of the faces found (%)", ylabel="error at most (°)", ylim=(0, None))
        plot.grid(alpha=0.3)
        plot.legend(frameon=False)
        yield as_figure(figure, "Each angle's error, from the best face to the 99th percentile")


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
            for n in np.argsort(-geodesic)[: min(_WORST, int(np.isfinite(geodesic).sum()))]
        ]

    def pictures(self) -> Iterator[Html]:
        for case in self.data():
            sample, label = self.result.faces[case["face"]]
            picture = case_picture(sample.load(), label, self.result.predicted[case["face"]])
            lines = (
                f"{key} {', '.join(f'{fixed(a)}°' for a in case[key])}"
                for key in ("label", "answer")
            )
            caption = "\n".join((f"{case['geodesic']:.0f}° off: {case['name'][-40:]}", *lines))
            shown = image(picture, case["name"], width=160)
            yield tag("figure", shown, tag("figcaption", caption))
