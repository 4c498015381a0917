"""The processors and wave sizes for which programs are compiled."""

from dataclasses import dataclass

GFX8 = frozenset({"gfx803"})
CDNA3_UP = frozenset({"gfx942", "gfx950"})
CDNA2_UP = CDNA3_UP | {"gfx90a"}
CDNA = CDNA2_UP | {"gfx908"}
GFX9 = CDNA | {"gfx900", "gfx906"}
GCN = GFX8 | GFX9
GFX10 = frozenset({"gfx1010", "gfx1030"})
GFX11 = frozenset({"gfx1100", "gfx1151"})
GFX12 = frozenset({"gfx1201"})
GFX11_UP = GFX11 | GFX12
RDNA = GFX10 | GFX11_UP
GFX9_UP = GFX9 | RDNA
ALL = GCN | RDNA


@dataclass(frozen=True)
class Machine:
    processor: str
    """The card that runs the code."""
    wave: int
    generic: str = ""
    """The generic target to compile for, in place of the processor."""

    def __str__(self):
        return f"{self.architecture}-wave{self.wave}"

    @property
    def architecture(self):
        return self.generic or self.processor


MACHINES = (
    *(Machine(processor, 64) for processor in sorted(GCN)),
    *(Machine(processor, wave) for processor in sorted(RDNA) for wave in (32, 64)),
    Machine("gfx900", 64, "gfx9-generic"),
    Machine("gfx1100", 32, "gfx11-generic"),
)
