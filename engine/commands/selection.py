"""The code and the kernels that a command line names."""

from argparse import Namespace

from engine.gpu import load_gpu
from engine.loader import CodeObject, KernelInfo, load_code_object


def selected_code(options: Namespace) -> CodeObject:
    arch = load_gpu(options.gpu).arch if options.gpu else None
    return load_code_object(options.file, arch, options.flags)


def selected_kernels(code: CodeObject, options: Namespace) -> list[KernelInfo]:
    return [code.kernel(options.kernel)] if options.kernel else list(code.kernels.values())
