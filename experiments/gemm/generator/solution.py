"""How a problem type is computed: everything that is compiled into a kernel."""

from dataclasses import dataclass

from experiments.gemm.generator.instructions import (
    ARCHITECTURES,
    INSTRUCTIONS,
    WAVE_SIZE,
    MatrixInstruction,
    instructions_for,
)
from experiments.gemm.problem.definition import ProblemType
from experiments.gemm.problem.options import NONE, Shape, extents, option
from experiments.kit.parameter import Point

TO_VGPR = "BufferToVGPR"
VIA_VGPR = "BufferToLDSViaVGPR"
TO_LDS = "BufferToLDS"
LOAD_PATHS = (TO_VGPR, VIA_VGPR, TO_LDS, "GlobalToVGPR", "GlobalToLDSViaVGPR")
STORE_PATHS = (
    "VGPRToGlobalMemoryViaLDSWithBuffer",
    "VGPRToGlobalMemoryWithBuffer",
    "VGPRToGlobalMemoryViaLDSWithGlobal",
    "VGPRToGlobalMemoryWithGlobal",
)
STANDARD = "Standard"
STREAM_K_MODES = (NONE, STANDARD, "TwoTile", "TwoTileDPFirst")
# rocRoller's schedulers, and the compiler options that stand for them.
SCHEDULERS = {
    "Priority": (),
    "Cooperative": ("-mllvm", "-amdgpu-sched-strategy=max-ilp"),
    "Sequential": ("-mllvm", "-enable-misched=false", "-mllvm", "-enable-post-misched=false"),
}
AUTOMATIC = -1


def _default_instruction(point: Point) -> str:
    scaled = point.scale_A != NONE or point.scale_B != NONE
    # Types that nothing multiplies are left to the rules, which can say why.
    return (instructions_for(point.type_A, point.type_B, scaled) or INSTRUCTIONS)[0].shape


@dataclass(frozen=True)
class Solution(ProblemType):
    """A kernel's options. `rules.check_solution` says whether they go together."""

    arch: str = option("gfx942", "architecture to compile for", choices=ARCHITECTURES)
    wgts: str = option("64x64x64", "workgroup tile", Shape, form="MxNxK")
    wgs: str = option("128x2", "workgroup size: X/64 waves along M, Y along N", Shape, form="XxY")
    mi: str = option(
        "32x32x2x1",
        "matrix instruction",
        Shape,
        form="MxNxKxB",
        last_defaults_to_one=True,
        derive=_default_instruction,
    )
    load_A: str = option(VIA_VGPR, "path of A", choices=LOAD_PATHS)
    load_B: str = option(VIA_VGPR, "path of B", choices=LOAD_PATHS)
    loadScale_A: str = option(TO_VGPR, "path of A's scales", choices=LOAD_PATHS)
    loadScale_B: str = option(TO_VGPR, "path of B's scales", choices=LOAD_PATHS)
    store: str = option(STORE_PATHS[0], "path of D", choices=STORE_PATHS)
    padLDS_A: str = option(
        "0,0", "bytes of padding after each run of A", Shape, form="RUN,PAD", low=AUTOMATIC
    )
    padLDS_B: str = option(
        "0,0", "bytes of padding after each run of B", Shape, form="RUN,PAD", low=AUTOMATIC
    )
    ldsBankSwizzle: str = option(NONE, "XOR swizzle of A and B in LDS", choices=(NONE, "Swizzle"))
    swizzleScale: bool = option(False, "load scales four at a time and pass them between lanes")
    prefetch: bool = option(False, "load later K steps while one is multiplied")
    prefetchInFlight: int = option(
        0, "K steps that loads run ahead", low=0, high=8, derive=lambda point: int(point.prefetch)
    )
    prefetchLDSFactor: int = option(
        0, "read LDS 1/n of a K step ahead; 0 leaves it to the compiler", low=0, high=64
    )
    prefetchMixMemOps: bool = option(False, "spread a step's global loads among its multiplies")
    prefetchScale: bool = option(False, "get swizzled scales ready a K step before they are used")
    tailLoops: bool = option(True, "handle a K that is no multiple of the tile's")
    betaInFMA: bool = option(True, "add beta C with a fused multiply-add")
    scheduler: str = option("Priority", "instruction scheduler", choices=tuple(SCHEDULERS))
    workgroupMappingDim: int = option(
        -1, "walk the tiles in bands across M (0) or N (1)", choices=(-1, 0, 1)
    )
    workgroupMappingValue: int = option(8, "tiles across a band", low=1, high=1024)
    workgroupRemapXCC: bool = option(False, "give each XCD consecutive tiles")
    workgroupRemapXCCValue: int = option(8, "XCDs that the remap assumes", low=2, high=64)
    streamK: str = option(NONE, "share K steps evenly among workgroups", choices=STREAM_K_MODES)
    numWGs: int = option(0, "workgroups of StreamK; 0 is one for each CU", low=0, high=1 << 16)

    @property
    def tile(self) -> tuple[int, ...]:
        """M, N and K of the workgroup tile."""
        return extents(self.wgts)

    @property
    def waves(self) -> tuple[int, int]:
        """Waves along M and along N."""
        x, y = extents(self.wgs)
        return x // WAVE_SIZE, y

    @property
    def threads(self) -> int:
        x, y = extents(self.wgs)
        return x * y

    @property
    def instruction(self) -> MatrixInstruction:
        candidates = instructions_for(self.type_A, self.type_B, self.is_scaled)
        return next(candidate for candidate in candidates if candidate.shape == self.mi)

    @property
    def is_stream_k(self) -> bool:
        return self.streamK != NONE

    @property
    def stores_via_lds(self) -> bool:
        return "ViaLDS" in self.store

    @property
    def choices(self) -> list[str]:
        """The options that differ from the default solution of its problem type."""
        default = Solution.from_options(self.problem_type.to_options() | {"arch": self.arch})
        return [name for name in self.parameters() if getattr(self, name) != getattr(default, name)]

    @property
    def label(self) -> str:
        return self.spell(*self.choices) or "the default solution"

    @property
    def compiler_options(self) -> tuple[str, ...]:
        return SCHEDULERS[self.scheduler]

    def route(self, option: str) -> str:
        """TO_VGPR, VIA_VGPR or TO_LDS: where the loads of a path go, whatever their instruction."""
        return getattr(self, option).replace("Global", "Buffer")

    def tile_rows(self, side: str) -> int:
        return self.tile[0 if side == "A" else 1]
