"""A user's network, which recipes name as plugin:Tiny."""

from torch import nn


class Tiny(nn.Sequential):
    def __init__(self, channels=4):
        super().__init__(
            nn.Conv2d(3, channels, 3, padding=1, padding_mode="replicate"),
            nn.BatchNorm2d(channels),
            nn.ReLU(),
            nn.Dropout(0.05),
            nn.Conv2d(channels, 1, 1),
        )


class TwoClasses(nn.Conv2d):
    def __init__(self):
        super().__init__(3, 2, 1)


class Plain(nn.Conv2d):
    def __init__(self):
        super().__init__(3, 1, 3, padding=1)
