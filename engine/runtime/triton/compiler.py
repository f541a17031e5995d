"""torch.compile, made to generate for the simulated GPU what it would for a ROCm one."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

from engine.runtime.triton.cuda import GPU, Properties, properties
from engine.runtime.triton.patching import is_program, replacing
from engine.runtime.triton.placement import Placement, is_gpu
from engine.runtime.triton.simulation import Simulation

# Where Inductor is to take the CPU for a GPU. Elsewhere the answer is about drivers and streams.
_SHAPING_KERNELS = {
    *("should_assume_input_aligned", "get_input_idxs_to_check"),  # and so vectorised loads
    *("maybe_disable_comprehensive_padding", "use_scatter_fallback"),
    *("Reduction.create", "WelfordReduction.create", "make_pointwise.<locals>.inner"),
    *("ComputedBuffer.simplify_and_reorder", "SchedulerNode._compute_attrs"),
    *("Scheduler.merge_loops", "_is_gpu_triton_backend"),
}
_WORST_SCORE = 1e30  # infinity would stand for a failure


def install_in_dynamo() -> None:
    """Traced code is told what running code is told. Its graphs name only the CPU."""
    from torch._dynamo import output_graph, trace_rules, utils
    from torch._dynamo.variables import ConstantVariable, TensorVariable

    trace_rules.SKIP_DIRS.append(f"{Path(__file__).parents[2]}/")
    trace_rules._recompile_re()
    utils.common_constant_types.add(Properties)
    _update_dynamos_tables()

    @replacing(output_graph.SubgraphTracer, "create_node")
    def create_node(
        original: Any,
        tracer: Any,
        kind: str,
        target: Any,
        args: Any = None,
        kwargs: Any = None,
        *rest: Any,
        **more: Any,
    ) -> Any:
        if (kind, target) == ("call_method", "cuda"):
            target, args, kwargs = "to", (args[0], "cpu"), {}
        if kind == "call_method" or "device" in (kwargs or ()):
            args, kwargs = tuple(map(_on_host, args)), {k: _on_host(v) for k, v in kwargs.items()}
        return original(tracer, kind, target, args, kwargs, *rest, **more)

    @replacing(TensorVariable, "method_attr_is_cuda")
    def is_cuda(original: Any, tensor: Any, translator: Any) -> Any:
        is_asked = _program_asks(tensor, translator)
        return ConstantVariable.create(True) if is_asked else original(tensor, translator)

    @replacing(TensorVariable, "method_attr_device")
    def device(original: Any, tensor: Any, translator: Any) -> Any:
        is_asked = Placement.has_used_gpu and _program_asks(tensor, translator)
        return ConstantVariable.create(GPU) if is_asked else original(tensor, translator)


def install_in_inductor() -> None:
    from torch._dynamo.device_interface import CpuInterface
    from torch._inductor import config, ir, scheduler, utils
    from torch._inductor.runtime import benchmarking, hints, triton_heuristics

    class Interface(CpuInterface):
        exchange_device = maybe_exchange_device = staticmethod(lambda index: 0)

    config.cpu_backend = "triton"
    config.compile_threads = 1  # workers would each load the simulator
    config.use_static_cuda_launcher = config.use_static_triton_launcher = False
    config.max_autotune_gemm_backends = "ATEN,TRITON"
    config.benchmark_epilogue_fusion = False
    hints.DeviceProperties.create = classmethod(_device_properties)
    triton_heuristics.CachingAutotuner.get_device_interface = lambda tuner: Interface
    benchmarking.register_benchmarker("hip", _score, override=True)
    benchmarking.Benchmarker.benchmark_cpu = _score
    for owner in (scheduler.BaseSchedulerNode, utils):
        replacing(owner, "is_gpu")(_is_gpu)
    ir.is_cpu = scheduler.BaseSchedulerNode.is_cpu = lambda node: False
    # What is tuned here is stored apart from what was tuned on hardware, or on another model.
    torch.compiler.config.cache_key_tag = Simulation.active.tag


def forget_compiled_code() -> None:
    from torch._inductor.utils import clear_caches
    from torch.utils import _triton

    torch.compiler.reset()
    clear_caches()
    _triton.triton_backend.cache_clear()
    _triton.triton_hash_with_backend.cache_clear()
    torch.compiler.config.cache_key_tag = Simulation.active.tag


def _update_dynamos_tables() -> None:
    """If it was imported first, they hold built-in functions that have since been replaced."""
    from torch._dynamo import trace_rules
    from torch._dynamo.variables.ctx_manager import CUDADeviceVariable as Guard

    trace_rules.clear_lru_cache()
    Guard._exchange_fn = Guard._maybe_exchange_fn = staticmethod(torch.cuda._exchange_device)


def _is_gpu(original: Any, device: object) -> bool:
    return sys._getframe(2).f_code.co_qualname in _SHAPING_KERNELS or original(device)


def _score(benchmarker: object, work: Callable[[], object], *args: object, **more: object) -> float:
    """Given the choice, a kernel that is simulated beats an operator that is not."""
    return Simulation.active.score(work) or _WORST_SCORE


def _on_host(value: object) -> object:
    return torch.device("cpu") if is_gpu(value) else value


def _program_asks(tensor: Any, translator: Any) -> bool:
    return is_program(translator.f_globals) and tensor.device == torch.device("cpu")


def _device_properties(cls: Any, device: object) -> Any:
    known = properties()
    named = {name: getattr(known, name) for name in cls._fields if hasattr(known, name)}
    return cls(type="hip", index=None, cc=Simulation.active.settings.gpu.arch, **named)
