"""`headwise evaluate`."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option

from headwise import __version__
from headwise.cli import options
from headwise.cli.console import say
from headwise.errors import UsageError

_Protocol = Literal["subject", "leave-two-out", "video", "frame", "within-person", "unseen-video"]


def evaluate(
    data: options.Data,
    model: Annotated[
        str | None, Option(metavar="NAME|FILE", help="The model to score; else 'default'.")
    ] = None,
    features: options.Features = None,
    regressor: options.Regressor = None,
    detector: options.Detector = None,
    settings: options.Set = None,
    search: options.Search = None,
    components: options.Components = None,
    copies: options.Copies = 0,
    mirror: options.Mirror = False,
    max_rows: options.MaxRows = 12_000,
    protocol: Annotated[
        _Protocol | None, Option(help="How to split; by default, folds that share no subject.")
    ] = None,
    folds: Annotated[int, Option(min=2, help="For the k-fold protocols.")] = 4,
    test: Annotated[Path | None, Option(help="Train on DATA and test on this set.")] = None,
    experiments: Annotated[
        str | None,
        Option(help="The papers' experiments: all, or any of saeed, detection, selim, cascade."),
    ] = None,
    order: Annotated[options.Order, Option(help="The Euler order of the errors.")] = "aflw",
    align: Annotated[
        bool, Option("--align", help="Remove one constant offset of the zero pose.")
    ] = False,
    use: Annotated[
        Literal["both", "colour", "depth"], Option(help="What a model is shown.")
    ] = "both",
    pad: Annotated[int, Option(min=0, help="Grey pixels to put round tight crops.")] = 0,
    every: Annotated[int, Option(min=1, help="Take every nth picture.")] = 1,
    label_order: options.LabelOrder = "headwise",
    report: Annotated[
        Path | None, Option(help="A folder for report.html and report.json, or an .html page.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print the result as JSON.")] = False,
) -> None:
    """Score a model; or, with --features, cross-validate a recipe."""
    from headwise.research.datasets import load_dataset
    from headwise.research.evaluation import api
    from headwise.research.evaluation import report as reporting
    from headwise.research.evaluation.experiments import Experiments
    from headwise.research.evaluation.sections import Run
    from headwise.research.training.classical import train

    recipe = options.make_recipe(
        settings,
        search,
        features=features,
        regressor=regressor,
        detector=detector,
        components=components,
        copies=copies,
        mirror=mirror,
        max_rows=max_rows,
    )
    chooses = any((features, regressor, settings, search))
    trains = any((chooses, detector, components, copies, protocol, test, experiments))
    if experiments and chooses:
        raise UsageError("each of the --experiments sets its own features, regressor and settings")
    if trains and (model or use != "both" or (pad and not test)):
        raise UsageError(
            "--model, --use and --pad score a fixed model; the other options train one"
        )
    if test and (protocol or experiments):
        raise UsageError("--test takes the place of --protocol and --experiments")
    paths = reporting.report_paths(report) if report else ()  # a bad one fails before the work
    samples = load_dataset(data, label_order)[::every]
    run = {"Trained on" if test else "Data": _described(data, samples, every)}
    if experiments:
        study = Experiments(samples, recipe, protocol or "leave-two-out", folds, order, say, align)
        sections = study.run(experiments.split(","))
        run["Experiments"] = experiments
    else:
        if test:
            fitted = train(samples, None, recipe, log=say)
            held_out = load_dataset(test, label_order)
            run["Tested on"] = _described(test, held_out)
            result = api.evaluate(held_out, fitted, order=order, pad=pad, log=say)
            result = replace(result, protocol="across data sets")
        elif trains:
            result = api.cross_validate(
                samples, recipe, protocol or "subject", folds=folds, order=order, log=say
            )
        else:
            result = api.evaluate(
                samples, model or "default", order=order, use=use, pad=pad, log=say
            )
        name = f"{'+'.join(recipe.features)}, {recipe.regressor}" if trains else model or "default"
        sections = reporting.sections_of(name, result.without_offset() if align else result)
    run |= _recipe_facts(recipe, bool(experiments)) if trains else _model_facts(model, use)
    if trains and not test:
        run["Folds"] = f"{folds}, in the protocols with k folds"
    run |= {"Padding": f"{pad} grey pixels round each picture"} if pad else {}
    run["Angles"] = f"Degrees. Errors are in the Euler order '{order}'"
    if (data / "labels.csv").is_file() or data.suffix == ".csv":
        run["Angles"] += f", and labels.csv was read in '{label_order}'"
    run["Zero pose"] = "One constant offset was removed" if align else "As labelled"
    run["Version"] = f"headwise {__version__}"
    sections.insert(0, Run("What was run", "", run))
    if as_json:
        print(json.dumps(reporting.as_json(sections), indent=1))
    else:
        _print_tables(sections)
    if report:
        reporting.write_report(report, f"Evaluation on {(test or data).resolve().name}", sections)
        say(f"Saved {' and '.join(map(str, paths))}")


def _described(path: Path, samples: list[Any], every: int = 1) -> str:
    from headwise.reports.page import plural

    people = len({sample.subject for sample in samples} - {None})
    text = f"{path.resolve().name}: {plural(len(samples), 'picture')}"
    text += f" of {plural(people, 'person', 'people')}" if people else ""
    return text + (f", taking one in {every}" if every > 1 else "")


def _model_facts(model: str | None, use: str) -> dict[str, str]:
    shown = {"both": "Colour, and any depth", "colour": "Colour alone", "depth": "Depth alone"}
    return {"Model": Path(model or "default").name, "Shown": shown[use]}


def _recipe_facts(recipe: Any, experiments: bool) -> dict[str, str]:
    own = () if experiments else ("features", "regressor", "settings", "search")
    values = {n: getattr(recipe, n) for n in (*own, "detector", "components", "copies", "mirror")}
    values |= {"features": ", ".join(recipe.features)} if own else {}
    values["most training crops"] = recipe.max_rows
    return {name.capitalize(): str(value) for name, value in values.items() if value}


def _print_tables(sections: list[Any]) -> None:
    for section in sections:
        if rows := section.table():
            widths = [max(len(cell) for cell in column) for column in zip(*rows, strict=True)]
            print(f"{section.title}\n{section.note}")
            for first, *rest in rows:
                cells = (cell.rjust(width) for cell, width in zip(rest, widths[1:], strict=True))
                print(first.ljust(widths[0]), *cells, sep="  ")
            print()
