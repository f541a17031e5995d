"""Building whole programs: each HIP file is compiled for the host and for the GPU at once.

The host's object refers to its fat binary by a symbol, which a second, tiny object defines. With
-fgpu-rdc that one holds bitcode instead, and the GPU's code is linked with the program.
"""

import hashlib
import io
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import msgpack

from engine.errors import CompileError
from engine.loader.bundle import make_bundle
from engine.loader.hipcc_options import Options, Source
from engine.loader.toolchain import EMIT_OBJECT, HEADERS, LINE_TABLES, WRAPPERS, link, zig
from engine.support.cores import usable_cores
from engine.support.disk_cache import digest

_BITCODE_MARK = b"wavesweep bitcode 1\0"
_PASS_SUMMARY = re.compile(r"^\d+ (warning|error).* generated.*\n", re.MULTILINE)
_NO_CXX_LIBRARY = re.compile(r"'limits' file not found|unable to execute command|crt\w+\.o")
_SUFFIXES = {"-c": ".o", "-S": ".s"}


class _Failed(Exception):
    """A tool has failed, and has said why."""


def build(options: Options, runtime_folder: Callable[[], Path]) -> int:
    """Returns the exit status. `runtime_folder` gives the folder of libamdhip64."""
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(usable_cores()) as pool:
        try:
            _Build(options, Path(scratch), pool).run(runtime_folder)
        except _Failed:
            pool.shutdown(cancel_futures=True)
            return 1
    return 0


class _Build:
    def __init__(self, options: Options, scratch: Path, pool: ThreadPoolExecutor) -> None:
        self.options, self.scratch, self.pool = options, scratch, pool
        self._said: set[str] = set()
        self._names = (str(scratch / str(number)) for number in range(sys.maxsize))
        resources = Path(zig()).with_name("lib")
        self.clang = [zig(), "clang", f"-resource-dir={resources}", "-Qunused-arguments"]
        self.clang.append(f"--target={platform.machine()}-linux-gnu")
        self.flags = ["-O3", "-fno-crash-diagnostics", f"-I{HEADERS}"]
        self.flags += ["--system-header-prefix=hip/", "--system-header-prefix=wavesweep/"]
        self.flags += ["-D__HIP_PLATFORM_AMD__=1", "-D__WS_WHOLE_PROGRAM"]
        self.flags += ["-fcolor-diagnostics"] * sys.stderr.isatty()
        for flag in options.flags:
            self.flags += self._openmp() if flag.startswith("-fopenmp") else [flag]

    def run(self, runtime_folder: Callable[[], Path]) -> None:
        options, sources = self.options, self.options.sources
        if not options.linked:  # as for --version
            self._finish(self._start([*self.clang, *options.flags]))
        elif options.side == "device" or options.stop:
            if not sources:
                raise CompileError("there is no source file to compile")
            if options.output and len(sources) > 1:
                raise CompileError("-o names one file, but each source gives its own")
            for source in sources:
                self._compile_alone(source)
        else:
            output = options.output or ("a.a" if options.is_archive else "a.out")
            started = {source: self._start_objects(source, output) for source in sources}
            folder = runtime_folder()
            objects = {source: finish() for source, finish in started.items()}
            if options.is_archive:
                self._archive(objects, output)
            else:
                parts = (objects[x] if isinstance(x, Source) else [x] for x in options.linked)
                self._link([word for part in parts for word in part], folder, output)

    def _compile_alone(self, source: Source) -> None:
        options = self.options
        stem, is_device = Path(source.path).stem, options.side == "device"
        if is_device and options.stop in ("", "-c") and "-emit-llvm" not in options.flags:
            started = self._start_device_code(source, stem, is_linked=True)
            code = started()
            data = make_bundle(code) if options.is_bundled else code[options.targets[0]]
            Path(options.output or f"{stem}.hsaco").write_bytes(data)
            return
        named = options.stop in _SUFFIXES
        output = options.output or (stem + _SUFFIXES[options.stop] if named else "-")
        if options.stop == "-c" and not options.side and source.language == "hip":
            self._combine(self._start_objects(source, output)(), output)
        else:
            command = self._command(source, options.targets[0] if is_device else None)
            command += [*options.dependency_flags, "-fuse-cuid=none", options.stop or "-c"]
            self._finish(self._start([*command, "-o", output]))

    def _start_objects(self, source: Source, output: str) -> Callable[[], list[str]]:
        """Returns a function that waits for the source's objects."""
        options, host_object = self.options, next(self._names) + ".o"
        unit = digest(str(Path(source.path).absolute()), output, *options.flags)
        command = [*self._command(source, None), *self._dependency_flags(output)]
        is_whole = source.language == "hip" and options.side != "host"
        device = (
            self._start_device_code(source, unit, not options.is_relocatable) if is_whole else None
        )
        command += [f"-cuid={unit}" if is_whole else "-fuse-cuid=none", "-c", "-o", host_object]
        host = self._start(command)

        def finish() -> list[str]:
            embedded = [self._embed(device(), _fat_binary_symbol(unit))] if device else []
            self._finish(host)
            return [host_object, *embedded]

        return finish

    def _start_device_code(
        self, source: Source, unit: str, is_linked: bool
    ) -> Callable[[], dict[str, bytes]]:
        """Returns a function that waits for each target's code object, or its bitcode."""
        outputs = {target: next(self._names) for target in self.options.targets}
        form = EMIT_OBJECT if is_linked else ["-emit-llvm", "-c"]
        jobs = []
        for target, output in outputs.items():
            command = [*self._command(source, target), f"-cuid={unit}"]
            jobs.append(self._start([*command, *form, "-o", output]))
            if self.options.keeps_assembly:
                listing = f"{Path(source.path).stem}-hip-amdgcn-amd-amdhsa-{target}.s"
                jobs.append(self._start([*command, "-S", "-o", listing]))

        def finish() -> dict[str, bytes]:
            self._finish(*jobs)
            code = {target: Path(output).read_bytes() for target, output in outputs.items()}
            return {target: link(data) for target, data in code.items()} if is_linked else code

        return finish

    def _command(self, source: Source, target: str | None) -> list[str]:
        """For the GPU, or without a target for the host."""
        flags = self.flags
        if source.language == "hip":
            first = [
                "-nogpulib",
                "-nogpuinc",
                "-include",
                str(HEADERS / "wavesweep/for_programs.h"),
            ]
            first += ["-isystem", str(WRAPPERS)]
            first += [f"--offload-arch={target or self.options.targets[0]}"]
            first += ["-fgpu-rdc"] * self.options.is_relocatable
            if target is None:
                first.append("--offload-host-only")
            else:
                first += ["--offload-device-only", "--no-gpu-bundle-output"]
                first += LINE_TABLES * (self.options.stop != "-S")
            flags = [*first, *flags]
        elif source.language == "c":
            flags = [flag for flag in flags if not re.match(r"--?std=\w+\+\+", flag)]
        return [*self.clang, *flags, "-x", source.language, source.path]

    def _dependency_flags(self, output: str) -> list[str]:
        """The compiler writes a temporary object, so it must be told the real names."""
        flags = list(self.options.dependency_flags)
        if flags and not any(flag.startswith("-MF") for flag in flags):
            flags += ["-MF", str(Path(output).with_suffix(".d"))]
        if flags and not any(flag.startswith(("-MT", "-MQ")) for flag in flags):
            flags += ["-MQ", output]
        return flags

    def _openmp(self) -> list[str]:
        """The wheel has no OpenMP library. GCC's serves its functions, and loops stay serial."""
        found = subprocess.check_output([*self.clang, "-print-file-name=include/omp.h"], text=True)
        return ["-fopenmp=libgomp", "-idirafter", str(Path(found.strip()).parent)]

    def _embed(self, code: dict[str, bytes], symbol: str) -> str:
        if not self.options.is_relocatable:
            return self._fat_binary(make_bundle(code), [symbol])
        lines = [".section .rodata", f".weak {symbol}", f".hidden {symbol}", f"{symbol}: .quad 0"]
        handle = symbol.replace("fatbin", "gpubin_handle")
        lines += [".data", ".p2align 3", f".globl {handle}", f"{handle}: .quad 0"]
        lines.append(".section .wavesweep.bitcode")
        return self._assemble(lines, _BITCODE_MARK + msgpack.packb([symbol, code]))

    def _fat_binary(self, bundle: bytes, symbols: Iterable[str]) -> str:
        lines = ['.section .hip_fatbin, "a"', ".p2align 12"]
        lines += [f".globl {each}\n.hidden {each}\n{each}:" for each in symbols]
        return self._assemble(lines, bundle)

    def _assemble(self, lines: list[str], data: bytes) -> str:
        """An object in which the data follow the lines."""
        name = Path(next(self._names))
        name.write_bytes(data)
        lines = [*lines, f'.incbin "{name.name}"', '.section .note.GNU-stack, "", %progbits', ""]
        name.with_suffix(".s").write_text("\n".join(lines))
        command = [*self.clang, f"-I{self.scratch}", "-c", f"{name}.s", "-o", f"{name}.o"]
        self._finish(self._start(command))
        return f"{name}.o"

    def _combine(self, objects: list[str], output: str) -> None:
        self._finish(self._start([zig(), "ld.lld", "-r", "--threads=1", *objects, "-o", output]))

    def _archive(self, objects: dict[Source, list[str]], output: str) -> None:
        members = [each for each in self.options.linked if str(each).endswith(".o")]
        for source, parts in objects.items():
            members.append(f"{next(self._names)}-{Path(source.path).stem}.o")
            self._combine(parts, str(members[-1]))
        archive = next(self._names)
        self._finish(self._start([zig(), "ar", "rcsD", archive, *map(str, members)]))
        shutil.move(archive, output)

    def _link(self, inputs: list[str], runtime: Path, output: str) -> None:
        # The search path lets a program that is run directly say how it should be run.
        libraries = [f"{runtime}/libamdhip64.so", "-Xlinker", "-rpath", "-Xlinker", str(runtime)]
        libraries += ["-Wl,--enable-new-dtags", "-lstdc++", "-lm", "-pthread"]
        command = [*self.clang, *self.flags, "-o", output, *inputs]
        self._finish(self._start([*command, *libraries]))
        archives = _archives(inputs) if self.options.is_relocatable else []
        if units := _bitcode_in([Path(output), *archives]):
            try:
                binary = self._fat_binary(make_bundle(_link_bitcode(units.values())), units)
            except CompileError:
                Path(output).unlink()  # or make would take it for finished
                raise
            self._finish(self._start([*command, binary, *libraries]))

    def _start(self, command: list[str]) -> Future[subprocess.CompletedProcess[str]]:
        return self.pool.submit(_run, command)

    def _finish(self, *jobs: Future[subprocess.CompletedProcess[str]]) -> None:
        """Both passes give the same warnings, which are shown once."""
        for job in jobs:
            result = job.result()
            text = _PASS_SUMMARY.sub("", result.stderr)
            if text not in self._said:
                self._said.add(text)
                print(text, end="", file=sys.stderr)
            if result.returncode:
                if _NO_CXX_LIBRARY.search(text):
                    raise CompileError("host code needs the system's C++ library: install g++")
                raise _Failed


def _run(command: Sequence[str]) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, stderr=subprocess.PIPE, text=True, errors="replace", check=False)


def _fat_binary_symbol(unit: str) -> str:
    """As clang derives it from -cuid."""
    hashed = hashlib.md5(unit.encode(), usedforsecurity=False).digest()
    return f"__hip_fatbin_{int.from_bytes(hashed[:8], 'little'):x}"


def _bitcode_in(files: Iterable[Path]) -> dict[str, dict[str, bytes]]:
    """For each symbol of a fat binary that is still to be made, each target's bitcode."""
    parts = [part for file in files for part in file.read_bytes().split(_BITCODE_MARK)[1:]]
    return dict(next(msgpack.Unpacker(io.BytesIO(part), max_buffer_size=0)) for part in parts)


def _archives(words: list[str]) -> list[Path]:
    """Device code may need members that no host code does, and that the linker so leaves out."""
    folders = [word[2:] for word in words if word.startswith("-L")]
    named = [
        Path(f, f"lib{word[2:]}.a") for word in words if word.startswith("-l") for f in folders
    ]
    return [path for path in (*map(Path, words), *named) if path.suffix == ".a" and path.is_file()]


def _link_bitcode(units: Iterable[dict[str, bytes]]) -> dict[str, bytes]:
    by_target: dict[str, list[bytes]] = {}
    for unit in units:
        for target, bitcode in unit.items():
            by_target.setdefault(target, []).append(bitcode)
    flags = ["--lto-O3", "-plugin-opt=-amdgpu-internalize-symbols"]
    return {
        target: link(*parts, flags=[*flags, f"-plugin-opt=mcpu={target.partition(':')[0]}"])
        for target, parts in by_target.items()
    }
