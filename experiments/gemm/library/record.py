"""What a library knows about a solution. Fields are spelt as in TensileLite's files."""

from typing import Any

from pydantic import BaseModel, Field, PositiveInt, model_validator

from experiments.gemm.library.predicate import TRUE, Predicate


class RecordedType(BaseModel, frozen=True):
    operationIdentifier: str
    aType: str
    bType: str
    cType: str
    dType: str
    computeInputTypeA: str | None = None
    computeInputTypeB: str | None = None
    computeType: str | None = None
    transA: bool = False
    transB: bool = False
    highPrecisionAccumulate: bool = False
    stridedBatched: bool = True
    useBeta: bool = True
    useBias: int = 0
    mxBlockA: int = 0
    mxBlockB: int = 0
    stochasticRounding: bool = False


class SizeMapping(BaseModel, frozen=True):
    macroTile: list[PositiveInt] = Field(min_length=2)
    depthU: int = 1
    waveNum: int = 1
    workGroup: list[int] = []
    matrixInstruction: list[int] = []
    WaveGroup: list[int] = []
    globalSplitU: int = 1
    globalAccumulation: int = 0
    workspaceSizePerElemC: int = 0
    workGroupMapping: int = 1
    workGroupMappingXCC: int = 1
    workGroupMappingXCCGroup: int = 0
    staggerU: int = 0
    clusterDim: list[int] = [1, 1]
    grvwA: int = 1
    grvwB: int = 1
    gwvwC: int = 1
    gwvwD: int = 1
    OneLDSBuffer: int = 0
    UnrollMajorLDSA: int = -1
    UnrollMajorLDSB: int = -1
    tileProcessingStrategy: str = "None"

    @model_validator(mode="before")
    @classmethod
    def _read_older_key(cls, fields: Any) -> Any:
        if isinstance(fields, dict) and fields.get("streamK"):
            return {"tileProcessingStrategy": "StreamK", **fields}
        return fields

    @property
    def is_stream_k(self) -> bool:
        return self.tileProcessingStrategy == "StreamK"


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
        return str(self.customKernel.get("name") or self.kernelName or self.name)

    def to_dict(self) -> dict[str, Any]:
        return self.model_dump(exclude_none=True)
