"""Fit the verifier: `python -m training.verifier CORPUS WORK_FOLDER`.

It reads only the share of the corpus that may be fitted on. Samples are kept in the work folder,
where a later run finds them.
"""

import sys
from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from training.material import MODELS
from training.samples import STEPS, batch, corpus_in
from twinprint.methods.align.verify.planes import CELLS
from twinprint.methods.align.verify.verifier import KINDS

_BATCHES, _EPOCHS, _AT_ONCE = 8, 13, 128
_CAUTION = 2.0
"""The weight of a look-alike, where a copy has 1: users forgive a miss sooner."""
_PRIOR = -1.0
"""Log odds. A catalogue in use meets look-alikes of kinds that these samples lack."""
_SMOOTHING = 0.0005  # a few labels are wrong, and this keeps the log odds within about ±10


def _block(inputs: int, outputs: int, side: int = 3, stride: int = 1) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, side, stride, side // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU())


class Verifier(nn.Module):
    """Gives a logit for each of `KINDS`, and one for each cell of the mask."""

    def __init__(self, planes: int) -> None:
        super().__init__()
        self.cells = _block(planes, 32, 1)
        self.fine = nn.Sequential(_block(32, 48, stride=2), _block(48, 48))
        self.coarse = nn.Sequential(_block(48, 64, stride=2), _block(64, 64))
        self.head = nn.Sequential(
            nn.Linear(planes + 2 * (48 + 64), 96), nn.ReLU(), nn.Linear(96, len(KINDS))
        )
        self.widen = nn.Conv2d(64, 16, 1)
        self.detail = _block(48 + 16, 16, 1)
        self.mask = nn.Sequential(_block(32 + 16, 16, 1), nn.Conv2d(16, 1, 1))

    def forward(self, planes: Tensor) -> tuple[Tensor, Tensor]:
        cells = self.cells(planes)
        fine = self.fine(cells)
        coarse = self.coarse(fine)
        pooled = [functional.adaptive_avg_pool2d(each, 1) for each in (planes, fine, coarse)]
        pooled += [functional.max_pool2d(fine, 16), functional.max_pool2d(coarse, 8)]
        detail = self.detail(torch.cat([fine, _doubled(self.widen(coarse))], 1))
        mask = self.mask(torch.cat([cells, _doubled(detail)], 1))
        return self.head(torch.cat(pooled, 1).flatten(1)), mask


def _doubled(maps: Tensor) -> Tensor:
    return functional.interpolate(maps, scale_factor=2)


def _turned(maps: Tensor, turn: int) -> Tensor:
    maps = maps.flip([axis for axis in (2, 3) if turn & axis - 1])
    return maps.transpose(2, 3) if turn & 4 else maps


def fitted(parts: list[dict[str, NDArray]], epochs: int = _EPOCHS) -> Verifier:
    """From the second epoch on, the samples that are still got wrong are drawn most often."""
    planes, kinds, masks = (
        torch.from_numpy(np.concatenate([part.pop(name) for part in parts]))
        for name in ("planes", "kinds", "masks")
    )
    network = Verifier(planes.shape[1]).to(memory_format=torch.channels_last)
    steps = epochs * len(kinds) // _AT_ONCE
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, steps, pct_start=0.1)
    losses = torch.ones(len(kinds))
    for step in range(steps):
        if step % 50 == 0:
            chances = (losses.clamp(max=1) + 0.01).sqrt()
            chances /= chances.mean()
            order = torch.multinomial(chances, 50 * _AT_ONCE, replacement=True).view(50, -1)
        chosen = order[step % 50]
        given = _turned(planes[chosen], step % 8).contiguous(memory_format=torch.channels_last)
        wanted = _turned(masks[chosen, None], step % 8) / 127
        with torch.autocast("cpu"):
            logits, mask = network(given.bfloat16() / STEPS)
        logits, is_copy = logits.float(), kinds[chosen] == 0
        log_odds = logits[:, 0] - logits[:, 1:].logsumexp(1)
        target = is_copy.float().clamp(_SMOOTHING, 1 - _SMOOTHING)
        loss = functional.binary_cross_entropy_with_logits(log_odds, target, reduction="none")
        losses[chosen] = loss.detach()
        why = functional.cross_entropy(
            logits[:, 1:], kinds[chosen].clamp(min=1) - 1, reduction="none"
        )
        loss = torch.where(is_copy, loss, _CAUTION * loss + 0.1 * why) / chances[chosen]
        shown = functional.binary_cross_entropy_with_logits(
            mask.float(), (2.5 * wanted - 0.5).clamp(0, 1), (wanted >= 0).float()
        )
        optimiser.zero_grad()
        (loss.mean() + 0.7 * shown).backward()
        optimiser.step()
        schedule.step()
        if step % 500 == 499:
            print(f"Step {step + 1} of {steps}: loss {losses.mean():.4f}", flush=True)
    return network.eval()


def save(network: Verifier, path: Path) -> None:
    example = torch.zeros(1, network.cells[0].in_channels, CELLS, CELLS)
    network.head[-1].bias.data[0] += _PRIOR
    torch.onnx.export(
        network, (example,), path, output_names=["logits", "mask"], opset_version=13, dynamo=False
    )


def main(folder: Path, work: Path) -> None:
    cv2.setNumThreads(1)
    torch.manual_seed(1)
    work.mkdir(parents=True, exist_ok=True)
    corpus = corpus_in(work, folder)
    parts = [part for number in range(_BATCHES) for part in batch(corpus, work, number)]
    save(fitted(parts), MODELS / "verify" / "verifier.onnx")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
