"""From LLVM IR to machine code for the host, and from that to an address."""

import functools
import os

import llvmlite.binding as llvm

_EFFORT = 2  # the timing model runs no faster with 3
_loaded: list[object] = []  # code is unloaded when its library is dropped


def host_cpu() -> tuple[str, str]:
    """The CPU to compile for, and its features. It follows numba's settings, as policies do."""
    name = os.environ.get("NUMBA_CPU_NAME")
    features = os.environ.get("NUMBA_CPU_FEATURES")
    if features is None:
        features = "" if name == "generic" else llvm.get_host_cpu_features().flatten()
    return name or llvm.get_host_cpu_name(), features


def host_machine(effort: int) -> llvm.TargetMachine:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    name, features = host_cpu()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    return target.create_target_machine(
        cpu=name, features=features, opt=effort, reloc="pic", codemodel="small"
    )


def object_code(module: llvm.ModuleRef, symbol: str) -> bytes:
    """Optimises a whole program, of which only `symbol` is used from outside."""
    machine = host_machine(_EFFORT)
    module.data_layout = str(machine.target_data)
    for value in (*module.functions, *module.global_variables):
        if not value.is_declaration and value.name != symbol:
            value.linkage = llvm.Linkage.internal
    module.verify()
    tuning = llvm.create_pipeline_tuning_options(speed_level=_EFFORT)
    passes = llvm.create_pass_builder(machine, tuning)
    passes.getModulePassManager().run(module, passes)
    return machine.emit_object(module)


def load(code: bytes, symbol: str) -> int:
    builder = llvm.JITLibraryBuilder().add_object_img(code).add_current_process()
    library = builder.export_symbol(symbol).link(_linker(), f"library{len(_loaded)}")
    _loaded.append(library)
    return library[symbol]


@functools.cache
def _linker() -> llvm.LLJIT:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    return llvm.create_lljit_compiler(use_jit_link=True, suppress_errors=True)
