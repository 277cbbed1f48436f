"""What the core is compiled for. Each function that depends on it takes a `Target`, which is a constant."""

from typing import NamedTuple

from simtdbg.ir.code import Side


class Target(NamedTuple):
    """The side whose rules apply, and the number of lanes that run together."""

    side: Side
    width: int

    @property
    def on_host(self) -> bool:
        return self.side is Side.HOST

    @property
    def on_device(self) -> bool:
        return self.side is Side.DEVICE


HOST_TARGET = Target(Side.HOST, 1)


def device_target(width: int) -> Target:
    return Target(Side.DEVICE, width)
