"""What every loss has, and the stand-in for one from a plug-in."""

from pydantic import Field

from neuro_repro.spec.base import Settings
from neuro_repro.spec.layers import Width
from neuro_repro.spec.plugin import Part


class Loss(Settings):
    weight: float = Field(ge=0)
    """The factor on this loss in the total. 0 turns it off."""


class OwnLoss(Loss):
    part: Part
    head: tuple[Width, ...] = Field((), max_length=16)
