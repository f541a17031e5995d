"""A program's device code: the fat binaries that it registers, and the modules that it loads."""

from dataclasses import dataclass, field

from engine.errors import UnknownSymbolError
from engine.loader import load_code_object
from engine.loader.files import binary_size
from engine.runtime.device import Device
from engine.runtime.hip.abi import HIP, Refusal, require
from engine.runtime.hip.blocks import Block
from engine.runtime.hip.connection import current
from engine.runtime.hip.handles import Handle
from engine.runtime.module import Kernel
from engine.runtime.module import Module as LoadedCode

_WRAPPER_MAGIC = b"FPIH"


class Function(Handle):
    refusal = HIP.hipErrorInvalidHandle

    def __init__(self, kernel: Kernel) -> None:
        super().__init__()
        self.kernel = kernel
        self.places = [(each.offset, each.size) for each in kernel.info.explicit_arguments]


class Module(Handle):
    refusal = HIP.hipErrorInvalidHandle

    def __init__(self, loaded: LoadedCode) -> None:
        super().__init__()
        self.loaded = loaded
        self.functions: dict[str, Function] = {}

    def function(self, name: str) -> Function:
        if name not in self.functions:
            if name not in self.loaded.code.kernels:
                raise Refusal(f"the module has no kernel {name}", HIP.hipErrorNotFound)
            self.functions[name] = Function(self.loaded[name])
        return self.functions[name]

    def variable(self, name: str) -> tuple[int, int]:
        """Its address and size."""
        try:
            buffer = self.loaded.variable(name)
        except UnknownSymbolError as error:
            raise Refusal(str(error), HIP.hipErrorNotFound) from None
        return buffer.address, buffer.nbytes


@dataclass
class Registry:
    """The fat binary's address and the name for each host address. A forked child inherits it."""

    kernels: dict[int, tuple[int, str]] = field(default_factory=dict)
    variables: dict[int, tuple[int, str]] = field(default_factory=dict)


class Code:
    """A fat binary is loaded when it is first needed."""

    def __init__(self, device: Device, registry: Registry) -> None:
        self._device, self.registry = device, registry
        self.modules: dict[int, Module] = {}  # by binary
        self.managed: dict[tuple[int, str], Block] = {}  # by binary and name

    def function(self, kernel: int) -> Function:
        known = kernel in self.registry.kernels
        require(known, "the function is not a kernel", HIP.hipErrorInvalidDeviceFunction)
        binary, name = self.registry.kernels[kernel]
        return self._module(binary).function(name)

    def variable(self, symbol: int) -> tuple[int, int]:
        known = symbol in self.registry.variables
        require(known, "the symbol is not a device variable", HIP.hipErrorInvalidSymbol)
        binary, name = key = self.registry.variables[symbol]
        if block := self.managed.get(key):
            return block.address, block.size
        return self._module(binary).variable(name)

    def forget(self, binary: int) -> None:
        self.modules.pop(binary, None)
        old = self.registry
        self.registry = Registry(
            *(
                {address: entry for address, entry in table.items() if entry[0] != binary}
                for table in (old.kernels, old.variables)
            )
        )

    def load(self, data: bytes) -> Module:
        return Module(self._device.load(load_code_object(data, self._device.config.arch)))

    def _module(self, binary: int) -> Module:
        if binary not in self.modules:
            module = self.modules[binary] = self.load(read_binary(binary))
            for (owner, name), block in self.managed.items():
                if owner == binary:
                    module.loaded.place_managed(name, block.address)
        return self.modules[binary]


def unwrapped(address: int) -> int:
    """The address of the binary that is there, or that the wrapper there points to."""
    read = current.caller.read
    is_wrapper = read(address, len(_WRAPPER_MAGIC)) == _WRAPPER_MAGIC
    return int.from_bytes(read(address + 8, 8), "little") if is_wrapper else address


def read_binary(address: int) -> bytes:
    read = current.caller.read
    return read(address, binary_size(lambda start, size: read(address + start, size)))
