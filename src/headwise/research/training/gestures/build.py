"""Train the gesture model: one network for each group of people held out, and their mean."""

import io
import warnings
from dataclasses import asdict

import numpy as np
import torch

from headwise.analysis.gestures.finding import GestureFinder
from headwise.analysis.gestures.model import KINDS, Calibration, GestureModel, Settings
from headwise.analysis.gestures.signals import CHANNELS
from headwise.arrays import Array, Log, silent
from headwise.errors import ModelError
from headwise.io.archive import Archive
from headwise.neural.runtime import INPUT, Runtime
from headwise.research.training.gestures.calibration import (
    calibrate,
    generated_verdicts,
)
from headwise.research.training.gestures.episodes import Episodes
from headwise.research.training.gestures.network import FUTURE, PAST, Classifier, Committee, Filters
from headwise.research.training.gestures.scoring import Verdict, real_verdicts
from headwise.research.training.gestures.traces import Trace
from headwise.research.training.networks.loop import without_denormals

FOLDS = 3
SETTINGS = Settings(PAST, FUTURE, least_chance=0.1, score_steps=5)
_EPISODE_STEPS, _BATCH, _REUSE = 300, 12, 6  # each episode is seen about _REUSE times


@without_denormals()
def build_gesture_model(
    traces: list[Trace], terms: str, steps: int = 3100, log: Log = silent
) -> Archive:
    """Fit to the traces whose `split` is `train`; the others are never looked at."""
    torch.set_num_threads(1)
    members, verdicts = [], []
    for fold, (kept, held) in enumerate(split_people([t for t in traces if t.split == "train"])):
        member, judged = train_member(kept, held, steps, fold, log)
        members.append(member)
        verdicts += judged
    calibrations = [calibrate([v for v in verdicts if v.kind == kind]) for kind in KINDS]
    archive = _archive(members, calibrations)
    archive.description |= {"steps": steps, "terms": terms}
    return archive


def split_people(traces: list[Trace]) -> list[tuple[list[Trace], list[Trace]]]:
    """(kept, held out) for each fold. People are dealt in turn, those with most gestures first."""
    gestures = dict.fromkeys(sorted({(t.source, t.subject) for t in traces}), 0)
    for trace in traces:
        gestures[trace.source, trace.subject] += trace.label in KINDS
    people = sorted(gestures, key=lambda person: (person[0], -gestures[person]))
    folds = [people.index((trace.source, trace.subject)) % FOLDS for trace in traces]
    return [
        (
            [trace for trace, own in zip(traces, folds, strict=True) if own != fold],
            [trace for trace, own in zip(traces, folds, strict=True) if own == fold],
        )
        for fold in range(FOLDS)
    ]


def train_member(
    kept: list[Trace], held: list[Trace], steps: int, seed: int, log: Log
) -> tuple[Classifier, list[Verdict]]:
    rng, episodes = np.random.default_rng(seed), Episodes(kept)
    torch.manual_seed(seed)
    filters, inputs, targets = Filters(), [], []
    for _ in range(steps * _BATCH // _REUSE):
        signals, plausible = episodes.draw(_EPISODE_STEPS, PAST, FUTURE, rng)
        inputs.append(filters(torch.from_numpy(signals)[None])[0])
        targets.append(torch.from_numpy(plausible.T))
    member = _fit(torch.stack(inputs), torch.stack(targets), steps, log)
    finder = GestureFinder(model=GestureModel(_archive([member], [Calibration()] * len(KINDS))))
    return member, [*real_verdicts(finder, held), *generated_verdicts(finder, episodes, rng)]


def _fit(inputs: torch.Tensor, plausible: torch.Tensor, steps: int, log: Log) -> Classifier:
    network = Classifier()
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.012, steps, pct_start=0.1)
    losses = []
    for _ in range(steps):
        batch = torch.randint(len(inputs), (_BATCH,))
        chances = torch.softmax(network(inputs[batch]), dim=1)
        # The likelihood of labels that may leave several classes open. The floor lets the
        # network give up on a wrong label.
        loss = -torch.log((chances * plausible[batch]).sum(dim=1) + 0.01).mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        losses.append(loss.item())
    log(f"gestures: loss {np.mean(losses[-100:]):.4f} after {steps} steps")
    return network.eval()


def _archive(members: list[Classifier], calibrations: list[Calibration]) -> Archive:
    description = {
        "kind": "gestures",
        "settings": asdict(SETTINGS),
        "calibration": {k: c._asdict() for k, c in zip(KINDS, calibrations, strict=True)},
    }
    return Archive(description, {"gestures.onnx": _export(Committee(members).eval())})


def _export(committee: Committee) -> bytes:
    example: Array = np.random.default_rng(0).normal(size=(1, CHANNELS, 200)).astype(np.float32)
    buffer = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):  # of this exporter's age
        torch.onnx.export(
            committee,
            (torch.from_numpy(example[:, :, :100]),),
            buffer,  # type: ignore[arg-type]
            input_names=[INPUT],
            output_names=["chances"],
            dynamic_axes={INPUT: {2: "steps"}},
            opset_version=17,
            dynamo=False,
        )
    expected = committee(torch.from_numpy(example)).detach().numpy()
    if not abs(Runtime().load(buffer.getvalue()).run(example) - expected).max() < 1e-3:
        raise ModelError("the exported gesture network differs from the trained one")
    return buffer.getvalue()
