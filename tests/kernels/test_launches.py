"""Launching, and the errors that a launch can raise."""

import os
import random
import signal
import struct
import threading
import time
from pathlib import Path

import numpy as np
import pytest

import engine
from engine.loader import assemble, compile_hip
from tests.loader import containers

SOURCE = Path(__file__).with_name("launches.hip")


@pytest.fixture(params=["functional", "full"])
def gpu(request):
    return engine.Device("mi300a", request.param)


@pytest.fixture
def module(gpu):
    return gpu.load(SOURCE)


def assert_still_works(gpu, module):
    out = gpu.zeros(64, np.int32)
    module["fill"].launch(1, 64, [out, np.int32(9)])
    assert out.numpy().tolist() == [9] * 64


def test_index_variables_in_three_dimensions(gpu, module):
    grid, block = (2, 3, 4), (5, 7, 3)
    out = gpu.zeros((*grid[::-1], *block[::-1], 4, 3), np.uint32)
    module["indices"].launch(grid, block, [out])
    position = np.moveaxis(np.indices(out.shape[:6]), 0, -1)[..., ::-1]
    for number, expected in enumerate([position[..., :3], position[..., 3:], block, grid]):
        assert (out.numpy()[..., number, :] == expected).all()


def test_spinning_on_the_flag_of_a_later_workgroup(gpu, module):
    flags = gpu.to_device(np.int32([0] * 40 + [1]))
    module["relay"].launch(40, 64, [flags])
    assert flags.numpy().tolist() == list(range(41, 0, -1))


def test_a_lock_between_workgroups(gpu, module):
    lock, count = gpu.zeros(1, np.int32), gpu.zeros(1, np.int32)
    module["locked_count"].launch(50, 64, [lock, count])
    assert count.numpy()[0] == 50


def test_printf(module, capsys):
    for _ in range(2):
        module["greet"].launch(1, 2, [np.float32(1.5)])
        expected = [f"lane 0{n}: +1.50 -1099511627776 0xff z|-7 |100%" for n in range(2)]
        assert capsys.readouterr().out.splitlines() == expected


def test_an_access_just_past_a_buffer(gpu, module):
    out = gpu.zeros(2 * 128 + 64 + 5, np.int32)
    with pytest.raises(engine.MemoryFault) as caught:
        module["fill"].launch(3, 128, [out, np.int32(1)])
    fault = caught.value
    assert (fault.kernel, fault.workgroup, fault.lane) == ("fill", (2, 0, 0), 5)
    assert fault.address == out.address + out.nbytes
    assert fault.disassembly.startswith("global_store_dword")
    for detail in ("fill", "(2, 0, 0)", "lane 5", hex(fault.address), fault.disassembly):
        assert detail in str(fault)
    assert_still_works(gpu, module)


def test_an_access_past_a_buffer_that_was_passed_by_address(gpu, module):
    out = gpu.zeros(64, np.int32)
    with pytest.raises(engine.MemoryFault, match="offset 256 from a buffer of 256 bytes"):
        module["fill"].launch(1, 64, [out.address + 4, np.int32(1)])


def test_null_freed_and_host_pointers_fault(gpu, module):
    kernel, host = module["fill"], np.zeros(64, np.int32)
    assert_still_works(gpu, module)
    for address in (0, gpu.zeros(64, np.int32).address, host.ctypes.data, 2**64 - 4):
        with pytest.raises(engine.MemoryFault):
            kernel.launch(1, 64, [address, np.int32(1)])
    assert not host.any()


def test_a_dangling_pointer_faults_and_spares_later_buffers(gpu, module):
    kernel, address = module["fill"], gpu.zeros(100, np.int32).address
    later = [gpu.zeros(100, np.int32) for _ in range(20)]
    with pytest.raises(
        engine.MemoryFault, match="offset 8 in a buffer of 400 bytes that was freed"
    ):
        kernel.launch(1, 64, [address + 8, np.int32(1)])
    assert not any(buffer.numpy().any() for buffer in later)


@pytest.mark.parametrize("padding", [b"", b"\xff" * 300])
def test_a_raw_argument_block(gpu, module, padding):
    out = gpu.zeros(128, np.int32)
    module["fill"].launch(2, 64, struct.pack("<Qi", out.address, -5) + padding)
    assert out.numpy().tolist() == [-5] * 128


def test_endless_recursion_overflows_the_stack(gpu, module):
    with pytest.raises(engine.MemoryFault, match="stack"):
        module["bottomless"].launch(1, 64, [gpu.to_device(np.int32([1]))])


def test_a_call_through_a_bad_pointer(module):
    with pytest.raises(engine.IllegalInstruction, match="s_swappc_b64"):
        module["jump"].launch(1, 64, [0x1234])


@pytest.mark.parametrize(
    ("instruction", "reason"),
    [
        (".long 0xffffffff", "no such instruction"),
        ("v_mov_b32 v200, 0", "v200"),
        ("ds_gws_barrier v0 gds", "ds_gws_barrier"),
    ],
)
def test_illegal_instructions(gpu, instruction, reason):
    module = gpu.load(
        assemble(containers.BARE_ASSEMBLY.replace("v_mov_b32 v1, 42", instruction), "gfx942")
    )
    with pytest.raises(engine.IllegalInstruction, match=reason) as caught:
        module["answer"].launch(1, 64, [gpu.zeros(64)])
    assert (caught.value.kernel, caught.value.workgroup) == ("answer", (0, 0, 0))


def test_a_kernel_that_runs_off_its_end(gpu):
    module = gpu.load(assemble(containers.BARE_ASSEMBLY.replace("s_endpgm", ""), "gfx942"))
    with pytest.raises(engine.IllegalInstruction):
        module["answer"].launch(1, 64, [gpu.zeros(64)])


def test_damaged_code_and_descriptors_raise_only_engine_errors(gpu):
    code = compile_hip(containers.SOURCE, "gfx942")
    positions = [position for position, byte in enumerate(code) if byte]
    source, faults = random.Random(0), 0
    for _ in range(100):
        damaged = bytearray(code)
        damaged[source.choice(positions)] ^= 1 << source.randrange(8)
        try:
            gpu.load(damaged)["fill"].launch(2, 64, [gpu.zeros(128, np.int32), np.int32(1)])
        except engine.SimulationError as error:
            faults += isinstance(error, engine.KernelFault)
    assert faults > 0


def test_a_failed_assertion_traps(module, capsys):
    module["check"].launch(3, 64, [np.int32(3)])
    with pytest.raises(engine.Trap, match="s_trap") as caught:
        module["check"].launch(4, 64, [np.int32(3)])
    assert caught.value.workgroup == (3, 0, 0)
    assert "check: Device-side assertion `blockIdx.x < limit' failed" in capsys.readouterr().err


def test_waiting_for_a_flag_that_nobody_sets(gpu, module):
    with pytest.raises(engine.Deadlock, match="relay"):
        module["relay"].launch(2, 64, [gpu.zeros(3, np.int32)])
    assert_still_works(gpu, module)


def test_waiting_for_a_lock_that_nobody_frees(gpu, module):
    with pytest.raises(engine.Deadlock, match="locked_count"):
        module["locked_count"].launch(2, 128, [gpu.to_device(np.int32([1])), gpu.zeros(1)])


def test_waiting_for_a_workgroup_that_cannot_start(gpu):
    small = engine.Device(gpu.config.replace(xcds=1, cus_per_xcd=4), gpu.fidelity)
    flags = small.to_device(np.int32([0] * 40 + [1]))
    with pytest.raises(engine.Deadlock, match="cannot start"):
        small.load(SOURCE)["relay"].launch(40, 1024, [flags])


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"args": [None]}, "takes 2 arguments"),
        ({"args": [None, np.int64(1)]}, r"args\[1\].*4-byte"),
        ({"args": [None, 1.5]}, r"args\[1\].*numpy scalar"),
        ({"args": [np.zeros(4), np.int32(1)]}, "to_device"),
        ({"args": [np.float32(1), np.int32(1)]}, r"args\[0\].*pointer"),
        ({"args": bytes(11)}, "takes 12 bytes of arguments, not 11"),
        ({"args": bytes(5000)}, "arguments pass 4096 bytes"),
        ({"args": "x"}, "a list or bytes"),
        ({"grid": 0}, "grid"),
        ({"grid": (1, 1, 1, 1)}, "grid"),
        ({"grid": 2**31}, "grid"),
        ({"block": 2.5}, "block"),
        ({"block": 512}, "allows 256 threads"),
        ({"lds_bytes": 65537}, "LDS"),
    ],
)
def test_wrong_arguments_and_sizes(module, changes, reason):
    launch = {"grid": 1, "block": 64, "args": [None, np.int32(1)]} | changes
    with pytest.raises(engine.LaunchError, match=reason):
        module["fill"].launch(**launch)


def test_ctrl_c_stops_an_endless_kernel(gpu, module):
    kernel, count = module["endless"], gpu.zeros(1, np.int32)
    view = count.numpy(copy=False)  # the launch keeps other threads from the device

    def interrupt_once_running():
        while not view[0]:
            time.sleep(0.01)
        os.kill(os.getpid(), signal.SIGINT)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt_once_running, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        kernel.launch(4, 64, [count])
    signal.signal(signal.SIGINT, previous)
    assert_still_works(gpu, module)
