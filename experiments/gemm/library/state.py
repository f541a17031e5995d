"""A TensileLite solution state: the keys that we read, their defaults and their rules.

A real state has some hundreds of other keys, which only steer its code generator.
"""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    Field,
    NonNegativeInt,
    PositiveInt,
    field_validator,
    model_validator,
)

from engine.support.spelling import suggestion
from experiments.gemm.library.datatypes import (
    TYPES_AFTER_2024,
    TypeName,
    in_code_order,
    operand_types,
)

Accumulation = Literal[
    None, "SingleBuffer", "MultipleBuffer", "MultipleBufferSingleKernel", "PartialsBuffer"
]
_SizeMap = dict[Annotated[int, Field(ge=0, le=3)], int]
_PERSISTENT_ARGS_STRATEGIES = {1: "DataParallel", 2: "StreamK"}
# Any of these in a state or its ProblemType marks a TensileLite of after 2024.
_KEYS_AFTER_2024 = frozenset(
    {
        "ClusterDim",
        "CustomKernel",
        "MacDataTypeA",
        "MacDataTypeB",
        "MXBlockA",
        "MXBlockB",
        "MXScaleFormat",
        "SwizzleTensorA",
        "SwizzleTensorB",
        "TileProcessingStrategy",
    }
)


class TypeState(BaseModel, frozen=True):
    """The ProblemType of a state. An absent type is DataType."""

    OperationType: Literal["GEMM"] = "GEMM"
    DataType: TypeName
    DataTypeA: TypeName | None = None
    DataTypeB: TypeName | None = None
    MacDataTypeA: TypeName | None = None
    MacDataTypeB: TypeName | None = None
    DestDataType: TypeName | None = None
    DataTypeC: TypeName | None = None
    """Not TensileLite's, whose C always has the type of D. Our kernels' need not."""
    DataTypeE: TypeName | None = None
    ComputeDataType: TypeName | None = None
    TransposeA: bool
    TransposeB: bool
    HighPrecisionAccumulate: bool = False
    StridedBatched: bool = True
    UseBeta: bool = True
    UseInitialStridesAB: bool = False
    UseInitialStridesCD: bool = False
    SupportUserArgs: bool = True
    StochasticRounding: bool = False

    MXBlockA: NonNegativeInt = 0
    MXBlockB: NonNegativeInt = 0
    DataTypeMXSA: TypeName = "E8"
    DataTypeMXSB: TypeName = "E8"
    MXBlockFreeA: int = 1
    MXBlockFreeB: int = 1

    ScaleBlockSizesA: list[int] = []
    ScaleZeroPointA: bool = False
    Int4EncodingA: Literal["Signed", "UnsignedBias8"] = "Signed"

    UseBias: int = 0
    BiasDataTypeList: list[TypeName] | None = None
    BiasSrc: Literal["A", "B", "D"] = "D"
    Activation: bool = False
    ActivationType: Annotated[str, AfterValidator(str.lower)] = "none"
    ActivationComputeDataType: TypeName | None = None
    ActivationNoGuard: bool = False
    UseScaleAB: bool | str = ""
    UseScaleCD: bool = False
    UseScaleAlphaVec: int = 0
    F32XdlMathOp: TypeName = "Float"
    Gradient: bool = False
    GroupedGemm: bool = False
    OutputAmaxD: bool = False
    Sparse: int = 0
    SwizzleTensorA: bool = False
    SwizzleTensorB: bool = False
    UseE: bool = False

    @property
    def input_types(self) -> tuple[str, str]:
        a, b = self.DataTypeA or self.DataType, self.DataTypeB or self.DataType
        return operand_types(a)[0], operand_types(b)[1]

    @property
    def output_type(self) -> str:
        return self.DestDataType or self.DataType

    @property
    def compute_type(self) -> str:
        return self.ComputeDataType or self.output_type

    @property
    def bias_types(self) -> list[str]:
        if self.BiasDataTypeList is not None:
            return in_code_order(self.BiasDataTypeList)
        if "UseBias" not in self.model_fields_set:
            return []
        return in_code_order({self.DataType, self.compute_type, self.output_type} - {"Int8"})

    @model_validator(mode="after")
    def _check_group_scales(self) -> Self:
        sizes = self.ScaleBlockSizesA
        if self.input_types[0] == "Int4" and not (sizes and set(sizes) <= {32, 64, 128}):
            raise ValueError(f"an Int4 A needs ScaleBlockSizesA from 32, 64 and 128, not {sizes}")
        return self


class SupportState(BaseModel, frozen=True):
    KernArgsVersion: NonNegativeInt = 0
    PersistentLoopArgsVersion: Literal[0, 1, 2] = 0
    SupportUserGSU: bool = True
    SupportCustomWGM: bool = True
    SupportCustomStaggerU: bool = True
    UseUniversalArgs: bool = True


class SizeBound(BaseModel, frozen=True, extra="forbid"):
    tag: Literal["SizeGreaterThan", "SizeLessThan", "SizeEqual"]
    index: Literal[0, 1, 2, 3]
    value: int


class SolutionState(BaseModel, frozen=True):
    SolutionIndex: int = 0
    LibraryLogicIndex: int | None = None
    AssignedDerivedParameters: bool | None = None
    """Present in every state that TensileLite wrote."""
    KernelLanguage: str = "Assembly"
    SolutionNameMin: str = ""
    KernelNameMin: str = ""
    ProblemType: TypeState
    InternalSupportParams: SupportState = SupportState()

    ISA: str | None = None
    CUCount: PositiveInt | None = None
    DeviceNames: list[str] = []

    MacroTile0: PositiveInt
    MacroTile1: PositiveInt
    DepthU: PositiveInt
    NumThreads: PositiveInt = 256
    WavefrontSize: Literal[32, 64] = 64
    WorkGroup: list[PositiveInt] = []
    ThreadTile: list[int] = [4, 4]
    MatrixInstruction: list[int] = []
    MIWaveGroup: list[int] = []
    MIWaveTile: tuple[PositiveInt, PositiveInt] = (1, 1)
    NumElementsPerBatchStore: int = 0
    GlobalSplitU: int = 1
    GlobalSplitUAlgorithm: Accumulation = None
    GlobalSplitUCoalesced: bool = False
    GlobalSplitUWorkGroupMappingRoundRobin: bool = False
    SynchronizerSizeCheck: int | None = None
    GlobalAccumulation: Accumulation = Field(None, alias="_GlobalAccumulation")
    WorkspaceSizePerElemC: NonNegativeInt = Field(0, alias="_WorkspaceSizePerElemC")
    WorkspaceSizePerElemBias: NonNegativeInt = Field(0, alias="_WorkspaceSizePerElemBias")
    WorkGroupMapping: int = 1
    WorkGroupMappingXCC: int = 1
    WorkGroupMappingXCCGroup: int = 0
    StaggerU: int = 0
    StaggerUMapping: int = 0
    StaggerUStride: int = 256
    StaggerStrideShift: int = Field(0, alias="_staggerStrideShift")
    MagicDivAlg: int = 2
    ActivationFused: bool = True
    MXScaleFormat: str = "NoSwizzle"
    ClusterDim: list[int] = [1, 1]
    GlobalReadVectorWidthA: int = 1
    GlobalReadVectorWidthB: int = 1
    LocalReadVectorWidth: int = -1
    StoreVectorWidth: int = 1
    OneLDSBuffer: int = Field(0, alias="1LDSBuffer")
    UnrollMajorLDSA: int = -1
    UnrollMajorLDSB: int = -1
    BufferLoad: bool = True
    BufferStore: bool = True

    TileProcessingStrategy: Literal[None, "None", "DataParallel", "StreamK"] = None
    StreamK: NonNegativeInt = 0
    StreamKAtomic: NonNegativeInt = 0
    WorkAssignment: str = "StaticGrid"
    ReuseAcrossPersistent: bool = False
    ResidentKTiles: PositiveInt | None = Field(None, alias="_RAPNumResidentKTiles")

    AssertFree0ElementMultiple: PositiveInt = 1
    AssertFree1ElementMultiple: PositiveInt = 1
    AssertSummationElementMultiple: PositiveInt = 1
    AssertSizeEqual: _SizeMap = {}
    AssertSizeGreaterThan: _SizeMap = {}
    AssertSizeLessThan: _SizeMap = {}
    AssertSizeMultiple: _SizeMap = {}
    AssertAIGreaterThanEqual: float = -1
    AssertAILessThanEqual: float = -1
    BatchSizeEqual: PositiveInt | None = None

    CustomKernelName: str = ""
    CustomKernel: dict[str, Any] = {}
    CustomKernelSizePredicate: list[SizeBound] = []
    DebugKernel: bool = False
    Ideals: dict[int, float] = {}
    LinearModel: dict[str, float] = {}

    assertions: list[str] = []
    """The Assert keys in the order in which they were written."""

    @property
    def is_of_2024(self) -> bool:
        """Whether TensileLite wrote it before its records got task predicates and MX types."""
        types = self.ProblemType
        return (
            self.AssignedDerivedParameters is not None
            and self.ISA != "gfx950"
            and _KEYS_AFTER_2024.isdisjoint(self.model_fields_set | types.model_fields_set)
            and TYPES_AFTER_2024.isdisjoint([types.DataType, *types.input_types, types.output_type])
        )

    @property
    def strategy(self) -> str:
        return self.TileProcessingStrategy or ("StreamK" if self.StreamK else "None")

    @property
    def is_persistent(self) -> bool:
        return self.strategy != "None"

    @model_validator(mode="before")
    @classmethod
    def _list_assertions(cls, keys: Any) -> Any:
        if not isinstance(keys, Mapping):
            return keys
        assertions = [key for key in map(str, keys) if key.startswith("Assert")]
        for key in assertions:
            # To ignore one would be to select the kernel for sizes that it cannot compute.
            if key not in cls.model_fields:
                known = [name for name in cls.model_fields if name.startswith("Assert")]
                raise ValueError(f"unknown assertion {key}; {suggestion(key, known)}")
        return {**keys, "assertions": assertions}

    @field_validator("ISA", mode="before")
    @classmethod
    def _spell_architecture(cls, isa: Any) -> Any:
        match isa:
            case [int(major), int(minor), int(step)]:
                return f"gfx{major}{minor}{step:x}"
        return isa

    @model_validator(mode="after")
    def _check_persistence(self) -> Self:
        if self.ReuseAcrossPersistent and self.ResidentKTiles is None:
            raise ValueError("ReuseAcrossPersistent needs _RAPNumResidentKTiles")
        support = self.InternalSupportParams
        version = support.PersistentLoopArgsVersion
        if version == 0:
            return self
        strategy = _PERSISTENT_ARGS_STRATEGIES[version]
        needs = {
            f"TileProcessingStrategy {strategy}": self.strategy == strategy,
            "a ClusterDim axis above 1": version == 1 or max(self.ClusterDim, default=1) > 1,
            "WorkAssignment StaticGrid": self.WorkAssignment == "StaticGrid",
            "KernArgsVersion 3": support.KernArgsVersion == 3,
        }
        unmet = [need for need, is_met in needs.items() if not is_met]
        if unmet:
            raise ValueError(f"PersistentLoopArgsVersion {version} needs {' and '.join(unmet)}")
        return self
