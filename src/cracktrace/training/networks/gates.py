"""Gates that let a decoder choose which of the encoder's details to take."""

import torch
from torch import Tensor, nn


class ContextGuidedSkipGate(nn.Module):
    """CGHN-Net's CGSG: coarse context damps the texture in a skip connection."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        hidden = channels // 2
        self.from_skip = nn.Sequential(nn.Conv2d(channels, hidden, 1), nn.BatchNorm2d(hidden))
        self.from_context = nn.Sequential(nn.Conv2d(channels, hidden, 1), nn.BatchNorm2d(hidden))
        self.attention = nn.Sequential(nn.Conv2d(hidden, 1, 1), nn.Sigmoid())

    def forward(self, skip: Tensor, context: Tensor) -> Tensor:
        joint = torch.relu(self.from_skip(skip) + self.from_context(context))
        attention: Tensor = self.attention(joint)
        return skip * attention
