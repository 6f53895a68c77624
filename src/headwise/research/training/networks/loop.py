"""The optimiser, schedule and checkpoints that every network trains with."""

import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from headwise.arrays import Array, Log
from headwise.io.files import replacing
from headwise.research.training.networks.muon import Muon

Losses = Callable[[nn.Module, Tensor, Tensor], dict[str, Tensor]]
"""Of a network, inputs and targets. They are summed. No shape may depend on the values."""
Step = Callable[[Tensor, Tensor], dict[str, Tensor]]

_MUON_RATE, _ADAM_RATE = 0.02, 0.003
_CHECKPOINT_EVERY_S = 30


def fit(
    networks: nn.ModuleList,
    batches: Callable[[range], Iterable[tuple[Array, Array]]],
    losses: Losses,
    steps: int,
    checkpoint: Path,
    log: Log,
    pause_at: int,
    peak_rate: float,
) -> None:
    """Train each network on the same batches up to `pause_at`, resuming from `checkpoint`."""
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    networks.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    torch.set_flush_denormal(True)
    muon, adam = _optimisers(networks)
    parts: dict[str, Any] = {"networks": networks, "muon": muon, "adam": adam}
    done = 0
    if checkpoint.exists():
        state = torch.load(checkpoint, device, weights_only=True)
        done = state["step"]
        for name, part in parts.items():
            part.load_state_dict(state[name])
    # Tensors, which a replayed step reads anew.
    muon_rate, adam_rate = (torch.zeros((), device=device) for _ in range(2))
    muon.param_groups[0]["lr"] = muon_rate
    adam.param_groups[0].update(lr=adam_rate, capturable=device.type == "cuda")

    def learn(inputs: Tensor, targets: Tensor) -> dict[str, Tensor]:
        networks.zero_grad()
        each = [losses(network, inputs, targets) for network in networks]
        named = {name: torch.stack([own[name] for own in each]) for name in each[0]}
        torch.stack(list(named.values())).sum().backward()
        muon.step()
        adam.step()
        return {name: loss.detach() for name, loss in named.items()}

    networks.train()
    take_step = _Replayed(learn) if device.type == "cuda" else learn
    history, saved_at = [], time.monotonic()
    for step, batch in enumerate(batches(range(done, pause_at)), done):
        rate = peak_rate * min((step + 1) / min(0.02 * steps, 300), 1.0) * (1 - step / steps)
        muon_rate.fill_(rate * _MUON_RATE)
        adam_rate.fill_(rate * _ADAM_RATE)
        named = take_step(*map(torch.from_numpy, batch))
        history.append(torch.stack(list(named.values())))
        if time.monotonic() - saved_at > _CHECKPOINT_EVERY_S or step + 1 == pause_at:
            state = {name: part.state_dict() for name, part in parts.items()}
            with replacing(checkpoint) as draft:
                torch.save(state | {"step": step + 1}, draft)
            means = zip(named, torch.stack(history).mean(0).tolist(), strict=True)
            text = (" ".join([name, *(f"{v:.4f}" for v in values)]) for name, values in means)
            log(f"{checkpoint.stem} step {step + 1}/{steps}: {', '.join(text)}")
            history, saved_at = [], time.monotonic()
    networks.cpu().eval()


def _optimisers(networks: nn.ModuleList) -> tuple[Muon, torch.optim.Adam]:
    """Muon for the weights of each network's inner layers, and Adam for the rest."""
    inner = [
        weight
        for network in networks
        for weight in [p for p in network.parameters() if p.ndim > 1][1:-1]
    ]
    outer = [p for p in networks.parameters() if not any(p is q for q in inner)]
    return Muon(inner, _MUON_RATE), torch.optim.Adam(outer, _ADAM_RATE)


class _Replayed:
    """A step as a CUDA graph: launching its many small kernels takes longer than running them."""

    def __init__(self, step: Step) -> None:
        self._step, self._warm_ups = step, 3
        self._graph, self._stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()
        self._batch: list[Tensor] = []

    def __call__(self, *batch: Tensor) -> dict[str, Tensor]:
        if self._warm_ups:
            self._warm_ups -= 1
            self._batch = [part.cuda() for part in batch]
            torch.cuda.synchronize()
            with torch.cuda.stream(self._stream):
                losses = self._step(*self._batch)
            torch.cuda.synchronize()
            if not self._warm_ups:
                with torch.cuda.graph(self._graph, stream=self._stream):
                    self._losses = self._step(*self._batch)
            return losses
        for held, part in zip(self._batch, batch, strict=True):
            held.copy_(part)
        self._graph.replay()
        return self._losses
