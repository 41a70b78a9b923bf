"""Where a run happens: CPU, CUDA or MPS, in one process or several."""

import logging
from dataclasses import dataclass
from typing import Literal

import torch
from lightning_fabric import Fabric
from lightning_fabric.strategies.ddp import DDPStrategy
from lightning_fabric.utilities.exceptions import MisconfigurationException

from cracktrace.core.errors import UsageError
from cracktrace.nn.profile import describe_device


@dataclass(frozen=True, slots=True)
class Hardware:
    """``devices`` is per machine. Mixed precision is on for CUDA unless it is set."""

    device: Literal["auto", "cpu", "cuda", "mps"] = "auto"
    devices: int = 1
    machines: int = 1
    mixed_precision: bool | None = None

    def launch(self) -> Fabric:
        """Start the other processes, if any, which run the same command line."""
        logging.getLogger("lightning_fabric").setLevel(logging.WARNING)
        on_cuda = self.device in ("auto", "cuda") and torch.cuda.is_available()
        precision: Literal["32-true", "bf16-mixed", "16-mixed"] = "32-true"
        if on_cuda if self.mixed_precision is None else self.mixed_precision:
            lacks_bf16 = on_cuda and not torch.cuda.is_bf16_supported(including_emulation=False)
            precision = "16-mixed" if lacks_bf16 else "bf16-mixed"
        # A recipe can switch off the loss that a parameter serves.
        several = DDPStrategy(find_unused_parameters=True)
        try:
            fabric = Fabric(
                accelerator=self.device,
                devices=self.devices,
                num_nodes=self.machines,
                strategy=several if self.devices * self.machines > 1 else "auto",
                precision=precision,
            )
        except (RuntimeError, ValueError, TypeError, MisconfigurationException) as error:
            raise UsageError(f"{self.devices} x {self.device} cannot be used: {error}") from error
        fabric.launch()
        return fabric


def describe_fabric(fabric: Fabric) -> str:
    processes = f"{fabric.world_size} x " if fabric.world_size > 1 else ""
    bits = fabric.strategy.precision.precision.replace("32-true", "FP32")
    return f"{processes}{describe_device(fabric.device)}, {bits}"
