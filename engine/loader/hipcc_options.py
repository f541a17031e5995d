"""Sorting hipcc's command line into what the host's compiler, the GPU's and the linker each get."""

import os
import re
import shlex
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from engine.errors import CompileError
from engine.gpu.config import ARCHITECTURES
from engine.loader.files import refuse_opencl
from engine.loader.targets import DEFAULT_ARCH, runs_on

ARCH_VARIABLE = "WAVESWEEP_ARCH"
_LANGUAGES = {
    **dict.fromkeys([".hip", ".cu", ".cpp", ".cc", ".cxx", ".c++", ".C"], "hip"),
    **{".c": "c", ".s": "assembler", ".S": "assembler-with-cpp"},
}
_WITH_A_VALUE = re.compile(
    r"-([oxIDULluzTB]|M[FTQJ]|include|imacros|isystem|iquote|idirafter|isysroot|target|mllvm|rpath)"
    r"|-X(clang|linker|assembler|preprocessor|arch_\w+|offload-linker)"
    r"|--(sysroot|param|offload-arch)"
)
_TARGET = re.compile(r"--(?:offload-arch|amdgpu-target|cuda-gpu-arch)=?(.*)")
_FOR_THE_LINKER = re.compile(r"-[lLuzT].*|-Wl,.*|-Xlinker|-rpath|-shared|-static.*|-rdynamic|-s")
_FOR_DEPENDENCIES = re.compile(r"-MM?D|-MP|-M[FTQJ].*")
# These find or tune parts of ROCm that are not used here.
_WITHOUT_EFFECT = re.compile(
    r"--(hip-link|(hip|rocm)[\w-]*-path=.*|(no-)?offload-(compress|new-driver)|offload-jobs=.*)"
    r"|-(fgpu-default-stream=.*|flto.*|parallel-jobs=.*|Xoffload-linker|lamdhip64|lhiprtc)"
)
_SWITCHES = {
    **{flag: ("stop", flag) for flag in ("-c", "-S", "-E", "-M", "-MM", "-fsyntax-only")},
    **{
        f"--{word}-{side}-only": ("side", side)
        for word in ("cuda", "offload")
        for side in ("host", "device")
    },
    "--genco": ("side", "device"),
    "--emit-static-lib": ("is_archive", True),
    "-fgpu-rdc": ("is_relocatable", True),
    "-fno-gpu-rdc": ("is_relocatable", False),
    "--no-gpu-bundle-output": ("is_bundled", False),
    **dict.fromkeys(["-save-temps", "--save-temps"], ("keeps_assembly", True)),
}


@dataclass(frozen=True)
class Source:
    path: str
    language: str


@dataclass
class Options:
    output: str = ""
    stop: str = ""  # the flag that stops short of linking
    side: str = ""  # host or device, if only one is compiled
    is_archive: bool = False
    is_relocatable: bool = False
    is_bundled: bool = True
    keeps_assembly: bool = False
    targets: list[str] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)  # for every step
    dependency_flags: list[str] = field(default_factory=list)
    linked: list[str | Source] = field(default_factory=list)  # inputs and flags, in order

    @property
    def sources(self) -> list[Source]:
        return [each for each in self.linked if isinstance(each, Source)]


def parse_options(words: Sequence[str]) -> Options:
    options, language = Options(), "none"
    for flag, *value in _grouped(words):
        joined = "".join([flag, *value])
        if flag in _SWITCHES:
            setattr(options, *_SWITCHES[flag])
        elif target := _TARGET.fullmatch(joined):
            options.targets += target[1].split(",")
        elif _WITHOUT_EFFECT.fullmatch(flag) or _WITHOUT_EFFECT.fullmatch(joined):
            continue
        elif flag.startswith("-x"):
            language = "hip" if joined[2:] in ("cu", "cuda") else joined[2:]
        elif flag.startswith("-o"):
            options.output = joined[2:]
        elif _FOR_THE_LINKER.fullmatch(flag):
            options.linked += [joined] if flag in ("-l", "-L") else [flag, *value]
        elif _FOR_DEPENDENCIES.fullmatch(flag):
            options.dependency_flags += [flag, *value]
        elif flag.startswith("-") and flag != "-":
            options.flags += [flag, *value]
        else:
            options.linked.append(_input(flag, language))
    options.targets = _simulated(options.targets)
    return options


def _grouped(words: Sequence[str], depth: int = 0) -> Iterator[list[str]]:
    """Each word, with its value if that is the next word."""
    remaining = iter(words)
    for word in remaining:
        if word.startswith("@") and depth < 8:
            yield from _grouped(shlex.split(Path(word[1:]).read_text("utf-8-sig")), depth + 1)
        elif not _WITH_A_VALUE.fullmatch(word):
            yield [word]
        elif (value := next(remaining, None)) is not None:
            yield [word, value]
        else:
            raise CompileError(f"{word} needs a value")


def _input(path: str, language: str) -> str | Source:
    suffix = Path(path).suffix
    refuse_opencl(path, language)
    if path == "-":
        raise CompileError("standard input can be read only once: put the source in a file")
    # Makefiles pass `-x hip` to the link as well.
    if language == "none" or suffix in (".o", ".a", ".so"):
        language = _LANGUAGES.get(suffix) or _LANGUAGES.get(suffix.lower(), "")
    return Source(path, language) if language else path


def _simulated(asked: list[str]) -> list[str]:
    """A Makefile that names other GPUs still gives a program that can be simulated."""
    default = os.environ.get(ARCH_VARIABLE) or DEFAULT_ARCH
    targets = [default if each == "native" else each for each in asked]
    kept = {
        processor: target
        for target in reversed(targets)
        for processor in [target.partition(":")[0]]
        if any(runs_on(processor, arch) for arch in ARCHITECTURES)
    }
    if asked and not kept:
        warnings.warn(
            f"{', '.join(asked)} cannot be simulated: building for {default}", stacklevel=1
        )
    return list(kept.values()) or [default]
