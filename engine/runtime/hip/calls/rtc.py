"""hiprtc: compiling kernels while the program runs."""

import json
import os
import tempfile
from pathlib import Path

from engine.errors import CompileError
from engine.loader import compile_hip, load_code_object
from engine.loader.toolchain import HEADERS
from engine.runtime.hip.abi import HIP, Refusal, name_in, require
from engine.runtime.hip.calls.table import implements
from engine.runtime.hip.connection import Pointer, current
from engine.runtime.hip.handles import Handle
from engine.runtime.hip.process import Process

_BAD_INPUT = HIP.HIPRTC_ERROR_INVALID_INPUT
_TARGET_OPTIONS = ("--gpu-architecture", "--offload-arch", "-arch", "--amdgpu-target")
_NAME_POINTER = "__ws_name_"


class Program(Handle):
    refusal = HIP.HIPRTC_ERROR_INVALID_PROGRAM

    def __init__(self, source: str, name: str, headers: dict[str, str]) -> None:
        super().__init__()
        self.source, self.name, self.headers = source, name, headers
        self.symbols: dict[str, str] = {}  # by name expression
        self.code = self.log = b""


def _texts(pointers: Pointer, count: int) -> list[str]:
    require(count == 0 or (count > 0 and pointers), "a list is null", _BAD_INPUT)
    addresses = pointers.values(count)
    require(all(addresses), "a string is null", _BAD_INPUT)
    return [current.caller.string(address).decode(errors="replace") for address in addresses]


@implements("hiprtcGetErrorString")
def error_name(process: Process, result: int) -> int:
    name = name_in("hiprtcResult", result) or "Invalid HIPRTC error code"
    return process.blocks.constant(f"{name}\0".encode())


@implements("hiprtcVersion")
def version(process: Process, major: Pointer, minor: Pointer) -> None:
    require(major and minor, "a pointer is null", _BAD_INPUT)
    major.set(HIP.HIP_VERSION_MAJOR)
    minor.set(HIP.HIP_VERSION_MINOR)


@implements("hiprtcCreateProgram")
def create(
    process: Process,
    out: Pointer,
    source: Pointer,
    name: Pointer,
    count: int,
    headers: Pointer,
    header_names: Pointer,
) -> None:
    require(out and source, "a pointer is null", _BAD_INPUT)
    texts = dict(zip(_texts(header_names, count), _texts(headers, count), strict=True))
    title = (name and name.text()) or "program.hip"
    out.set(process.handles.give(Program(source.text(), str(title), texts)))


@implements("hiprtcDestroyProgram")
def destroy(process: Process, program: Pointer) -> None:
    require(program, "the pointer is null", _BAD_INPUT)
    process.handles.forget(process.handles.find(Program, program.get()))


@implements("hiprtcAddNameExpression")
def add_name(process: Process, program: Program, expression: Pointer) -> None:
    require(expression, "the expression is null", _BAD_INPUT)
    too_late = HIP.HIPRTC_ERROR_NO_NAME_EXPRESSIONS_AFTER_COMPILATION
    require(not program.code, "the program has been compiled", too_late)
    program.symbols[expression.text()] = ""


@implements("hiprtcCompileProgram")
def compile_program(process: Process, program: Program, count: int, given: Pointer) -> None:
    """For the simulated GPU, whatever target the options name."""
    home = process.folder.resolve()
    options: list[str] = []
    for option in _texts(given, count):
        if options[-1:] == ["-I"]:
            options.append(str(home / option))
        elif option.startswith("-I") and option != "-I":
            options.append(f"-I{home / option[2:]}")
        elif not option.startswith(_TARGET_OPTIONS):
            options.append(option)
    options += ["-D__HIPCC_RTC__", "-include", str(HEADERS / "hip" / "hip_runtime.h")]
    pointers = "".join(
        f"\n__device__ auto {_NAME_POINTER}{number} = &{expression.strip().removeprefix('&')};"
        for number, expression in enumerate(program.symbols)
    )
    with tempfile.TemporaryDirectory() as folder:
        overlay = _overlay(program.headers, Path(folder))
        try:
            source = program.source + pointers
            program.code = compile_hip(
                source, process.gpu.arch, overlay + options, home / program.name
            )
        except CompileError as error:
            program.log = f"{error}\n\0".encode()
            raise Refusal(str(error).splitlines()[0], HIP.HIPRTC_ERROR_COMPILATION) from None
    _find_symbols(program)


def _overlay(headers: dict[str, str], folder: Path) -> list[str]:
    """Options under which each header is found by its name, which is never written to."""
    if not headers:
        return []
    entries = []
    for number, (name, text) in enumerate(headers.items()):
        (folder / str(number)).write_text(text, encoding="utf-8")
        place = os.path.normpath(folder / "headers" / name)
        entries.append({"type": "file", "name": place, "external-contents": f"{folder}/{number}"})
    overlay = {"version": 0, "use-external-names": False, "roots": entries}
    (folder / "overlay").write_text(json.dumps(overlay))
    return ["-ivfsoverlay", f"{folder}/overlay", f"-I{folder}/headers"]


def _find_symbols(program: Program) -> None:
    code = load_code_object(program.code)
    targets = dict(code.relocations)
    names = {start: name for name, (start, _) in (code.variables | code.functions).items()}
    for number, expression in enumerate(list(program.symbols)):
        pointer, _ = code.variable(f"{_NAME_POINTER}{number}")
        program.symbols[expression] = names.get(targets.get(pointer, -1), "")


@implements("hiprtcGetLoweredName")
def lowered_name(process: Process, program: Program, expression: Pointer, out: Pointer) -> None:
    require(expression and out, "a pointer is null", _BAD_INPUT)
    too_soon = HIP.HIPRTC_ERROR_NO_LOWERED_NAMES_BEFORE_COMPILATION
    require(program.code, "the program has not been compiled", too_soon)
    symbol = program.symbols.get(expression.text())
    require(symbol, "the expression was not added", HIP.HIPRTC_ERROR_NAME_EXPRESSION_NOT_VALID)
    out.set(process.blocks.constant(f"{symbol}\0".encode()))


@implements("hiprtcGetProgramLogSize", part="log")
@implements("hiprtcGetCodeSize", part="code")
def size_of(process: Process, program: Program, out: Pointer, *, part: str) -> None:
    require(out, "the pointer is null", _BAD_INPUT)
    out.set(len(getattr(program, part)))


@implements("hiprtcGetProgramLog", part="log")
@implements("hiprtcGetCode", part="code")
def contents_of(process: Process, program: Program, out: Pointer, *, part: str) -> None:
    if data := getattr(program, part):
        require(out, "the pointer is null", _BAD_INPUT)
        out.write(data)
