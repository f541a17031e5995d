"""wavesweep hipcc."""

from collections.abc import Sequence

from engine.loader.hipcc import build
from engine.loader.hipcc_options import parse_options
from engine.runtime.hip.abi import HIP
from engine.runtime.hip.library import library_folder

_HELP = """\
usage: wavesweep hipcc [OPTION ...] FILE ... [-o PROGRAM]

Build a whole HIP program, without ROCm, for `wavesweep exec` to run. Options are hipcc's and
clang's, such as -c, -O2, -I, -D, -l, -shared, -fgpu-rdc, --genco and --offload-arch=gfx950.

examples:
  wavesweep hipcc main.hip -o main
  make HIPCC="wavesweep hipcc"
"""


def run(words: Sequence[str]) -> int:
    if not words or "--help" in words or "-h" in words:
        print(_HELP, end="")
        return 0 if words else 2
    if "--version" in words:
        print(
            f"HIP version: {HIP.HIP_VERSION_MAJOR}.{HIP.HIP_VERSION_MINOR}.0-wavesweep", flush=True
        )
    return build(parse_options(words), library_folder)
