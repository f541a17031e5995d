"""wavesweep info."""

from argparse import Namespace

from engine.check.findings import Acceptances, report, unaccepted
from engine.commands.checking import refuse_bad_options, save_if_asked
from engine.commands.selection import selected_code, selected_kernels
from engine.loader import Argument, CodeObject, KernelInfo
from engine.loader.names import demangle
from engine.support.tables import columns


def execute(options: Namespace) -> int:
    refuse_bad_options(options, options.check)
    code = selected_code(options)
    print(f"{options.file}: {code.arch}, {len(code.kernels)} kernel(s)")
    for kernel in selected_kernels(code, options):
        print(f"\nkernel {demangle(kernel.name)}")
        print(columns(_facts(code, kernel).items()))
    if code.variables and not options.kernel:
        print()
        for name, (_, size) in code.variables.items():
            print(f"variable {demangle(name)}: {size} bytes")
    return _check(code, options) if options.check else 0


def _check(code: CodeObject, options: Namespace) -> int:
    from engine.check.static import check_code

    found = (
        each for kernel in selected_kernels(code, options) for each in check_code(code, kernel)
    )
    findings = Acceptances(options.accept).applied(found)
    save_if_asked(options, findings)
    print(f"\n{report(findings)}\nRaces and uninitialised data show only in a checked launch.")
    return 1 if unaccepted(findings) else 0


def _facts(code: CodeObject, kernel: KernelInfo) -> dict[str, str]:
    stack = ", and a dynamic stack" if kernel.uses_dynamic_stack else ""
    workgroup = kernel.required_workgroup_size or f"up to {kernel.max_workgroup_size}"
    facts = {
        "symbol": kernel.name,
        "code": f"{code.functions[kernel.name][1]} bytes at {kernel.entry:#x}",
        "registers": f"{kernel.vgprs} VGPRs and AGPRs allocated, {kernel.sgprs} SGPRs",
        "LDS": f"{kernel.lds_bytes} bytes",
        "scratch": f"{kernel.scratch_bytes} bytes per lane{stack}",
        "workgroup": f"{workgroup} threads, in waves of {kernel.wave_size}",
    }
    if kernel.arguments is None:
        return facts | {"arguments": "unknown, as the code has no metadata"}
    explicit = kernel.explicit_arguments
    return facts | {f"args[{n}]": _describe(argument) for n, argument in enumerate(explicit)}


def _describe(argument: Argument) -> str:
    kind = "pointer" if argument.kind == "global_buffer" else f"{argument.size}-byte value"
    return f"{kind} at offset {argument.offset} {argument.name}".rstrip()
