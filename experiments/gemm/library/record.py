"""What a library knows about a solution. Fields are spelt as in TensileLite's files.

Its records gained and lost fields after 2024. These models have all of them, and a record is
written with those that it was given.
"""

from typing import Any

from pydantic import BaseModel, Field, PositiveInt

from experiments.gemm.library.predicate import TRUE, Predicate

PLAIN_SCALES, HOST_PRESWIZZLED_SCALES = 0, 1
SCALE_FORMATS = {"NoSwizzle": PLAIN_SCALES, "HostPreSwizzle": HOST_PRESWIZZLED_SCALES}


class RecordedType(BaseModel, frozen=True):
    operationIdentifier: str
    transA: bool = False
    transB: bool = False
    computeInputType: str | None = None
    computeInputTypeA: str | None = None
    computeInputTypeB: str | None = None
    aType: str
    bType: str
    cType: str
    dType: str
    eType: str | None = None
    computeType: str | None = None
    useBeta: bool = True
    useBias: int = 0
    biasSrcWhiteList: list[int] = []
    useE: bool = False
    useScaleAB: bool | str = ""
    useScaleCD: bool = False
    useScaleAlphaVec: int = 0
    biasDataTypeWhiteList: list[str] = []
    highPrecisionAccumulate: bool = False
    useInitialStridesAB: bool = False
    useInitialStridesCD: bool = False
    stridedBatched: bool = True
    groupedGemm: bool = False
    useGradient: bool = False
    activationType: str = "None"
    activationArgLength: int = 0
    activationComputeDataType: str | None = None
    activationNoGuard: bool = False
    sparse: int = 0
    f32XdlMathOp: str = "Float"
    supportDeviceUserArguments: bool = False
    outputAmaxD: bool = False
    swizzleTensorA: bool = False
    swizzleTensorB: bool = False
    mxBlockA: int = 0
    mxBlockB: int = 0
    mxScaleFormat: int | str = PLAIN_SCALES
    """A format that is not among SCALE_FORMATS keeps its name."""
    stochasticRounding: bool = False


class SizeMapping(BaseModel, frozen=True):
    waveNum: int = 1
    workGroup: list[int] = []
    macroTile: list[PositiveInt] = Field(min_length=2)
    threadTile: list[int] = []
    matrixInstruction: list[int] = []
    grvwA: int = 1
    grvwB: int = 1
    gwvwC: int = 1
    gwvwD: int = 1
    depthU: int = 1
    staggerU: int = 0
    staggerUMapping: int = 0
    globalSplitUPGR: int = 0
    globalSplitU: int = 1
    staggerStrideShift: int = 0
    workGroupMapping: int = 1
    packBatchDims: int = 0
    magicDivAlg: int = 2
    streamK: int = 0
    streamKAtomic: int = 0
    sourceKernel: bool = False
    globalAccumulation: int = 0
    workspaceSizePerElemC: int = 0
    workspaceSizePerElemBias: int = 0
    activationFused: bool = True
    CustomKernelName: str = ""
    workGroupMappingXCC: int = 1
    workGroupMappingXCCGroup: int = 0
    globalSplitUCoalesced: bool = False
    globalSplitUWorkGroupMappingRoundRobin: bool = False
    WaveGroup: list[int] = []
    clusterDim: list[int] = [1, 1]
    OneLDSBuffer: int = 0
    UnrollMajorLDSA: int = -1
    UnrollMajorLDSB: int = -1
    tileProcessingStrategy: str = "None"

    @property
    def is_stream_k(self) -> bool:
        return self.streamK > 0 or self.tileProcessingStrategy == "StreamK"


class InternalArgsSupport(BaseModel, frozen=True):
    version: int = 0
    persistentLoopArgsVersion: int = 0
    gsu: bool = True
    wgm: bool = True
    staggerU: bool = True
    useUniversalArgs: bool = True


class Record(BaseModel, frozen=True):
    index: int
    name: str = ""
    kernelName: str = ""
    libraryLogicIndex: int = -1
    problemType: RecordedType
    sizeMapping: SizeMapping
    internalArgsSupport: InternalArgsSupport = InternalArgsSupport()
    customKernel: dict[str, Any] = {}
    debugKernel: bool = False
    ideals: dict[int, float] = {}
    linearModel: dict[str, float] = {}
    hardwarePredicate: Predicate = TRUE
    problemPredicate: Predicate
    taskPredicate: Predicate = TRUE

    @property
    def symbol(self) -> str:
        """The name of the kernel that would be launched."""
        custom = self.customKernel.get("name") or self.sizeMapping.CustomKernelName
        return str(custom or self.kernelName or self.name)

    def to_dict(self) -> dict[str, Any]:
        return self.model_dump(exclude_unset=True, exclude_none=True)
