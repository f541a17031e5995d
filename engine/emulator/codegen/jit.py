"""Compiles routines in batches, and keeps them for the process and on disk.

On disk, a batch is an object file with the symbols that it defines and needs. A small file for
each symbol names its batch.
"""

import functools
import threading
from collections.abc import Iterable
from pathlib import Path

import llvmlite
import llvmlite.binding as llvm
import msgpack

from engine.emulator.codegen.flow import RARELY
from engine.emulator.codegen.function import Function, Routine, Unsupported, writing
from engine.emulator.codegen.runtime import RUNTIME
from engine.support import disk_cache
from engine.support.disk_cache import digest, digest_files
from engine.support.machine_code import host_cpu, host_machine

_ATTRIBUTES = 'nounwind "prefer-vector-width"="512" "min-legal-vector-width"="512"'


class Jit:
    """The routines of this process."""

    def __init__(self) -> None:
        name, features = host_cpu()
        self.vector_dwords = 16 if "+avx512f" in features or "avx512" in name else 8
        self._machine = host_machine(effort=1)
        self._linker = llvm.create_lljit_compiler(use_jit_link=True, suppress_errors=True)
        sources = digest_files(Path(__file__).parents[1].rglob("*.py"))
        self.folder = (
            "handlers",
            digest(sources, name, features, llvmlite.__version__),
        )
        self._addresses: dict[str, int] = {}
        self._libraries: list[object] = []  # code is unloaded when its library is dropped
        self._lock = threading.RLock()

    def resolve(self, routines: Iterable[Routine]) -> dict[Routine, int | Unsupported]:
        """The address of each routine, or the reason why it cannot exist."""
        with self._lock:
            symbols = {routine: routine.symbol for routine in routines}
            functions: dict[Routine, Function] = {}
            refusals: dict[Routine, Unsupported] = {}
            for routine in symbols:
                try:
                    self._write(routine, functions)
                except Unsupported as refusal:
                    refusals[routine] = refusal
            if functions:
                self._compile(functions)
            return {
                routine: refusals.get(routine) or self._addresses[symbol]
                for routine, symbol in symbols.items()
            }

    def _write(self, routine: Routine, functions: dict[Routine, Function]) -> None:
        if routine in functions or self._load(routine.symbol):
            return
        with writing(routine) as function:
            routine.write()
        for callee in function.callees:
            self._write(callee, functions)
        functions[routine] = function

    def _compile(self, functions: dict[Routine, Function]) -> None:
        written = functions.values()
        needed = {callee for function in written for callee in function.callees} - set(functions)
        lines = [
            *(f"declare {r.returns} @{r.symbol}({', '.join(r.parameters)})" for r in needed),
            *{line for function in written for line in function.globals},
            *(function.text() for function in written),
            f"attributes #0 = {{ {_ATTRIBUTES} }}",
            RARELY,
        ]
        module = llvm.parse_assembly("\n".join(lines))
        module.triple = self._machine.triple
        module.data_layout = str(self._machine.target_data)
        module.verify()
        passes = llvm.create_new_module_pass_manager()
        passes.add_sroa_pass()
        passes.add_sccp_pass()
        passes.add_simplify_cfg_pass()
        passes.add_aggressive_dce_pass()
        tuning = llvm.create_pipeline_tuning_options(speed_level=1)
        passes.run(module, llvm.create_pass_builder(self._machine, tuning))
        code = self._machine.emit_object(module)
        defines = [routine.symbol for routine in functions]
        needs = [routine.symbol for routine in needed]
        self._link(code, defines, needs)
        self._save(msgpack.packb([code, defines, needs]), defines)

    def _link(self, code: bytes, defines: list[str], needs: list[str]) -> None:
        builder = llvm.JITLibraryBuilder().add_object_img(code).add_current_process()
        for symbol in needs:
            builder.import_symbol(symbol, self._addresses[symbol])
        for name, routine in RUNTIME.items():
            if name.encode() in code:
                builder.import_symbol(name, self.resolve([routine])[routine])
        for symbol in defines:
            builder.export_symbol(symbol)
        library = builder.link(self._linker, f"batch{len(self._libraries)}")
        self._libraries.append(library)
        self._addresses.update({symbol: library[symbol] for symbol in defines})

    def _save(self, batch: bytes, defines: list[str]) -> None:
        name = digest(batch)
        disk_cache.write(batch, *self.folder, name)
        for symbol in defines:
            disk_cache.write(name.encode(), *self.folder, symbol)

    def _load(self, symbol: str, waiting: tuple[str, ...] = ()) -> bool:
        """Make a symbol available without compiling, if that can be done.

        Batches that racing processes wrote can need each other: `waiting` breaks such a cycle.
        """
        if symbol in self._addresses:
            return True
        name = (disk_cache.read(*self.folder, symbol) or b"").decode()
        batch = name and disk_cache.read(*self.folder, name)
        if not batch or name in waiting:
            return False
        code, defines, needs = msgpack.unpackb(batch)
        if not all(self._load(needed, (*waiting, name)) for needed in needs):
            return False
        self._link(code, defines, needs)
        return symbol in self._addresses


_first_use = threading.Lock()
_only_jit = functools.cache(Jit)


def jit() -> Jit:
    """There must be one only: a second that is dropped would unload code that is in use."""
    with _first_use:
        return _only_jit()
