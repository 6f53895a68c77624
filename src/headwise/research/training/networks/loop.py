"""The optimiser, schedule and checkpoints that both networks train with."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from headwise.arrays import Log
from headwise.research.training.networks.muon import Muon

Losses = Callable[[nn.Module, np.random.Generator, torch.device], dict[str, Tensor]]
"""Draws a batch and returns its named losses, which are summed."""

_MUON_RATE, _ADAM_RATE = 0.02, 0.003
_CHECKPOINT_EVERY = 250


@contextmanager
def without_denormals() -> Iterator[None]:
    """They are very slow. The setting is the processor's, so it must not outlast training."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)


@without_denormals()
def fit(
    network: nn.Module,
    losses: Losses,
    steps: int,
    checkpoint: Path,
    log: Log,
    pause_at: int | None = None,
    peak_rate: float = 1.0,
) -> None:
    """Train for `steps`, or up to `pause_at`, carrying on from `checkpoint` if it exists."""
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    weights = [(name, p) for name, p in network.named_parameters() if p.ndim > 1]
    inner = [p for name, p in weights[1:] if not name.startswith("head")]
    muon = Muon(inner, _MUON_RATE)
    outer = [p for p in network.parameters() if not any(p is q for q in inner)]
    adam = torch.optim.AdamW(outer, _ADAM_RATE, weight_decay=0.0)
    parts = {"network": network, "muon": muon, "adam": adam}
    done = 0
    if checkpoint.exists():
        state = torch.load(checkpoint, device, weights_only=True)
        done = state["step"]
        for name, part in parts.items():
            part.load_state_dict(state[name])  # type: ignore[attr-defined]
    network.train()
    history: dict[str, list[float]] = {}
    last = steps if pause_at is None else pause_at
    for step in range(done, last):
        rate = peak_rate * min((step + 1) / min(0.02 * steps, 300), 1.0) * (1 - step / steps)
        muon.param_groups[0]["lr"], adam.param_groups[0]["lr"] = (
            rate * _MUON_RATE,
            rate * _ADAM_RATE,
        )
        network.zero_grad()
        named = losses(network, np.random.default_rng(step), device)
        torch.stack(list(named.values())).sum().backward()
        muon.step()
        adam.step()
        for name, loss in named.items():
            history.setdefault(name, []).append(loss.item())
        if (step + 1) % _CHECKPOINT_EVERY == 0 or step + 1 == last:
            state = {name: part.state_dict() for name, part in parts.items()}  # type: ignore[attr-defined]
            checkpoint.parent.mkdir(parents=True, exist_ok=True)
            torch.save(state | {"step": step + 1}, checkpoint.with_suffix(".part"))
            checkpoint.with_suffix(".part").replace(checkpoint)
            means = ", ".join(f"{name} {np.mean(values):.4f}" for name, values in history.items())
            log(f"{checkpoint.stem} step {step + 1}/{steps}: {means}")
            history.clear()
    network.cpu().eval()
