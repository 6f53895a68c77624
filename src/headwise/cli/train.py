"""`headwise train` and `train-networks`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from headwise.cli import options
from headwise.cli.console import say
from headwise.errors import UsageError, import_extra

_ModelFile = Annotated[Path, Option("-o", "--output", help="The model file to write.")]


def _check_model_name(path: Path) -> None:
    """Before the training, not after it; and of existing files only a model is replaced."""
    import zipfile

    if path.exists() and not (
        zipfile.is_zipfile(path) and (zipfile.Path(path) / "model.json").exists()
    ):
        raise UsageError(f"{path}: exists and is not a model; choose another name")
    path.parent.mkdir(parents=True, exist_ok=True)


def train(
    data: options.Data,
    output: _ModelFile,
    features: options.Features = "hog",
    regressor: options.Regressor = None,
    detector: options.Detector = None,
    settings: options.Set = None,
    search: options.Search = None,
    components: options.Components = None,
    copies: options.Copies = 0,
    mirror: options.Mirror = False,
    max_rows: options.MaxRows = 12_000,
    label_order: options.LabelOrder = "headwise",
    terms: options.Terms = "",
) -> None:
    """Fit any features with any regressor to labelled pictures."""
    from headwise.research.datasets import load_dataset
    from headwise.research.training import classical

    _check_model_name(output)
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
    classical.train(load_dataset(data, label_order), output, recipe, terms=terms, log=say)
    say(f"Saved {output}")


def train_networks(
    data: Annotated[
        list[Path], Argument(help="Data sets, as for train; some with whole pictures.")
    ],
    output: Annotated[
        Path, Option("-o", "--output", help="A folder for default.headwise and accurate.headwise.")
    ],
    heads: Annotated[
        Path | None, Option(help="3D heads, to turn photographs and to train the depth stage too.")
    ] = None,
    checkpoints: Annotated[
        Path | None, Option(help="Where a run is saved and resumed from; by default in the output.")
    ] = None,
    effort: Annotated[float, Option(min=0, help="Steps, as a share of the shipped models'.")] = 1.0,
    label_order: options.LabelOrder = "headwise",
    terms: options.Terms = "",
) -> None:
    """Train, quantise and export the detector and the pose network. Run it again to resume."""
    for module in ("torch", "onnx", "numba"):
        import_extra(module, "train")
    from headwise.io.archive import SUFFIX
    from headwise.research.datasets import load_dataset
    from headwise.research.training.networks.build import build_networks
    from headwise.research.training.networks.run import Run

    samples = [sample for path in data for sample in load_dataset(path, label_order)]
    run = Run(checkpoints or output / "checkpoints", effort, say)
    for name, archive in build_networks(samples, heads, run, terms).items():
        archive.save(output / f"{name}{SUFFIX}")
        say(f"Saved {output / name}{SUFFIX}")
