"""Running the compiler, the assembler and the linker."""

import importlib.util
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

from engine.errors import CompileError
from engine.loader import compile_cache
from engine.loader.targets import processor_of, runs_on, wrong_target
from engine.support.disk_cache import digest

COMPILER_VARIABLE = "WAVESWEEP_COMPILER"
COMPILE_EVENT = "wavesweep.compile"  # an audit event with the compiler's path, cached result or not
HEADERS = Path(__file__).parent / "include"
WRAPPERS = HEADERS / "wavesweep" / "wrappers"  # of the C++ library's headers
EMIT_OBJECT = ["-S", "-Xclang", "-emit-obj"]  # with -c the driver would look for its own linker
LINE_TABLES = ["-gline-tables-only"]

_LIBRARY_HEADERS = (
    "libcxx/include",
    "libcxxabi/include",
    "include",
    "libc/include/x86_64-linux-musl",
    "libc/include/generic-musl",
    "libc/include/x86-linux-any",
    "libc/include/any-linux-any",
)
_MISSING_NAME = re.compile(
    "undeclared identifier|unknown type name|no template named|no matching function|"
    "in namespace 'std'"
)
_OPENCL_KERNEL = re.compile(r"^\s*(__)?kernel\s+void\b", re.MULTILINE)
_TARGET_DIRECTIVE = re.compile(r'^\s*\.amdgcn_target\s+"([^"]*)"', re.MULTILINE)


def compile_hip(
    source: str, arch: str, options: Sequence[str] = (), filename: str | Path = "kernel.hip"
) -> bytes:
    """A linked code object. `filename` appears in errors, and locates quoted includes."""
    return _compile(source, arch, options, Path(filename), linked=True)


def hip_to_assembly(
    source: str, arch: str, options: Sequence[str] = (), filename: str | Path = "kernel.hip"
) -> str:
    return _compile(source, arch, options, Path(filename), linked=False).decode()


def assemble(
    text: str, arch: str, options: Sequence[str] = (), filename: str | Path = "kernel.s"
) -> bytes:
    """A linked code object."""
    # The assembler insists on exactly the features, such as xnack-, that the text declares.
    target = declared_target(text) or f"amdgcn-amd-amdhsa--{arch}"
    processor = processor_of(target)
    if not runs_on(processor, arch):
        raise wrong_target([processor], arch)
    with tempfile.TemporaryDirectory() as folder:
        # A capital S asks for the preprocessor.
        source = Path(folder, "kernel.S" if Path(filename).suffix == ".S" else "kernel.s")
        output = Path(folder, "kernel.o")
        source.write_text(text, encoding="utf-8")
        command = [zig(), "clang", "-target", "amdgcn-amd-amdhsa"]
        command += [f"-mcpu={target[target.index(processor) :]}", f"-I{Path(filename).parent}"]
        try:
            run_tool([*command, *options, "-c", str(source), "-o", str(output)])
        except CompileError as error:
            raise CompileError(str(error).replace(str(source), str(filename))) from None
        return link(output.read_bytes())


def opencl_refusal(what: str | Path) -> CompileError:
    return CompileError(f"{what} is OpenCL, which wavesweep does not compile: port it to HIP")


def declared_target(assembly: str) -> str | None:
    directive = _TARGET_DIRECTIVE.search(assembly)
    return directive[1] if directive else None


def link(*relocatables: bytes, flags: Sequence[str] = ()) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        names = [f"kernel{number or ''}.o" for number in range(len(relocatables))]
        for name, data in zip(names, relocatables, strict=True):
            Path(folder, name).write_bytes(data)
        flags = ["-shared", "--no-undefined", "--threads=1", *flags]
        run_tool([zig(), "ld.lld", *flags, *names, "-o", "kernel.hsaco"], folder)
        return Path(folder, "kernel.hsaco").read_bytes()


@cache
def zig() -> str:
    """The program in the ziglang wheel that holds clang and lld."""
    package = importlib.util.find_spec("ziglang")
    if package is None or package.origin is None:
        raise CompileError("the ziglang package, which holds the compiler, is not installed")
    return str(Path(package.origin).resolve().with_name("zig"))


def _compile(source: str, arch: str, options: Sequence[str], path: Path, linked: bool) -> bytes:
    if isinstance(options, str):
        raise CompileError(f"options must be a list of words, such as {options.split()}")
    command = [*_compiler(), "-x", "hip", "--offload-device-only", f"--offload-arch={arch}"]
    command += ["--no-gpu-bundle-output", "-fuse-cuid=none", "-fno-crash-diagnostics", "-O3"]
    command += [*EMIT_OBJECT, *LINE_TABLES, "-fdebug-compilation-dir=."] if linked else ["-S"]
    command += ["-iquote", str(path.absolute().parent), *options]
    if "-mcode-object-version=4" in options:
        command.append("-D__WAVESWEEP_CODE_OBJECT_V4")
    text = f"#line 1 {json.dumps(str(path), ensure_ascii=False)}\n{source}"

    program = os.stat(command[0])
    working_folder = os.getcwd() if options else ""  # options may hold relative paths
    key = digest(text, *command, working_folder, f"{program.st_size} {program.st_mtime_ns}")
    sys.audit(COMPILE_EVENT, command[0])
    output = compile_cache.find(key)
    if output is None:
        output, included = _run_compiler_with_implied_headers(command, text)
        if linked:
            output = link(output)
        compile_cache.store(key, output, included)
    return output


def _compiler() -> list[str]:
    """The compiler and the flags that give it HIP's headers."""
    chosen = os.environ.get(COMPILER_VARIABLE)
    if not chosen:
        return [zig(), "clang", *_header_flags()]
    program = shutil.which(chosen)
    if program is None:
        raise CompileError(f"{COMPILER_VARIABLE} names {chosen!r}, which is not a program")
    if Path(program).name.startswith("hipcc"):
        return [program]
    return [program, *_header_flags()]


def _header_flags() -> list[str]:
    # A fixed host target makes the emitted code the same on every machine.
    flags = ["--target=x86_64-linux-musl", "-nogpulib", "-nogpuinc", "-nostdinc", "-std=gnu++17"]
    library = Path(zig()).with_name("lib")
    for folder in (HEADERS, WRAPPERS, *(library / name for name in _LIBRARY_HEADERS)):
        flags += ["-isystem", str(folder)]
    return [*flags, "-include", str(HEADERS / "wavesweep" / "for_kernels.h")]


def _run_compiler_with_implied_headers(command: list[str], text: str) -> tuple[bytes, list[str]]:
    """ROCm's compilers supply headers unasked. They are slow to parse, so we wait for a need."""
    try:
        return _run_compiler(command, text)
    except CompileError as error:
        if _OPENCL_KERNEL.search(text):
            raise opencl_refusal("the source") from None
        if not _MISSING_NAME.search(str(error)):
            raise
    return _run_compiler([*command, "-include", str(HEADERS / "wavesweep" / "implied.h")], text)


def _run_compiler(command: list[str], text: str) -> tuple[bytes, list[str]]:
    """The output, and the files that were included."""
    with tempfile.TemporaryDirectory() as folder:
        source, output, listing = (Path(folder, name) for name in ("kernel.hip", "out", "included"))
        source.write_text(text, encoding="utf-8")
        list_includes = ["-Xclang", "-sys-header-deps", "-Xclang", "-header-include-file"]
        command = [*command, f"-fdebug-prefix-map={folder}=."]  # so that every build is the same
        run_tool(
            [*command, *list_includes, "-Xclang", str(listing), str(source), "-o", str(output)]
        )
        if not output.exists():
            raise CompileError("the compiler wrote no code; check the options")
        unescaped = re.sub(r"\\(.)", r"\1", listing.read_text(encoding="utf-8"))
        return output.read_bytes(), unescaped.splitlines()


def run_tool(
    command: list[str], folder: str | None = None, environment: Mapping[str, str] | None = None
) -> None:
    result = subprocess.run(command, cwd=folder, env=environment, capture_output=True, check=False)
    if result.returncode:
        said = result.stderr.decode(errors="replace").strip()
        raise CompileError(said or f"{command[0]} failed ({result.returncode})")
