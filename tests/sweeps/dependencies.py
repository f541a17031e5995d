"""Benchmarks that each depend on a file in another way, and return the number that it holds."""

import json
import sys

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

TEMPLATE = """
import os, subprocess, sys, tempfile
from pathlib import Path
from experiments import Benchmark, Parameter, depends_on
HERE = Path(__file__).resolve().parent
{top}

def launch(host, module):
    out = host.zeros(1)
    module["k"].launch(1, 1, [out])
    return out.numpy()[0]

def run(host, p):
    {before}
    return float({value})

BENCHMARK = Benchmark(run, {{"x": Parameter(0), "n": Parameter(4)}}, work=lambda p: p.x)
"""
KERNEL = "#include <hip/hip_runtime.h>\n{}\n__global__ void k(float* x) {{ x[0] = V; }}\n"
ASSEMBLY = """
.include "inc/v.inc"
.data
.globl v
.protected v
.type v,@object
.size v, V
v: .fill V
"""
USE_THE_GPU = f"""{sys.executable} -Sc 'import ctypes; ctypes.CDLL(None).hipInit(0)'"""
# The build line of each benchmark that is a command. It leaves the number in `built`.
COMMANDS = {
    "made": "make -C src; cp src/built .",
    "shared_header": "wavesweep hipcc -E -P -x c a.h -o built",
}
LAUNCH = "launch(host, host.module)"
# The top of each file, a statement of its run function, and its value.
CASES = {
    "helper_module": ("import helper", "", "helper.V"),
    "package": ("from lib.helper import V", "", "V"),
    "other_package": ("from lib.helper import W", "", "W"),
    "two_imports": ("import math, helper", "", "helper.V"),
    "late_import": ("", "import helper", "helper.V"),
    "parent_dir": ("sys.path.insert(0, str(HERE.parent)); import common", "", "common.V"),
    "data": ("", "", "(HERE / 'v.txt').read_text()"),
    "joined_path": ("", "", "(HERE / 'data' / 'v.txt').read_text()"),
    "fstring": ("", "", "(HERE / f'v_{p.n}.txt').read_text()"),
    "absolute": ("", "", "Path('TOP/absolute.txt').read_text()"),
    "working_folder": ("", "", "open('relative' + '.txt').read()"),
    "numpy_text": ("import numpy", "", "numpy.loadtxt('TOP/absolute.txt')"),
    "globbed": ("import numpy", "", "sum(map(numpy.load, HERE.glob('*/*.npy')))"),
    "remembered": (
        "import functools; read = functools.cache(Path.read_text)",
        "",
        "read(HERE / f'v_{p.n}.txt')",
    ),
    "declared": (
        "",
        "depends_on(HERE / 'data')",
        "subprocess.check_output(['sh', '-c', 'cat data/*'], cwd=HERE)",
    ),
    "header": ("", "", LAUNCH),
    "nested_cuh": ("", "", LAUNCH),
    "include_dir": ("", "", "launch(host, host.gpu.load(HERE / 'k.hip', [f'-I{HERE}/inc']))"),
    "absolute_header": ("", "", LAUNCH),
    "assembly": (
        "from engine.loader import load_code_object",
        "",
        "load_code_object(HERE / 'k.s').variable('v')[1]",
    ),
}
# A change of what these read is not kept from a running sweep, but a resume notices it.
UNGUARDED = {
    "parquet": (
        "import pyarrow.parquet as pq",
        "",
        "pq.read_table(HERE / f'v_{p.n}.parquet')[0][0].as_py()",
    ),
    "command": ("", "", "subprocess.check_output(['cat', f'{HERE}/v_{p.n}.txt'])"),
}
KERNELS = {
    "header/header.hip": KERNEL.format('#include "a.h"'),
    "header/a.h": '#include "v.h"',
    "nested_cuh/nested_cuh.hip": KERNEL.format('#include "a.cuh"'),
    "nested_cuh/a.cuh": '#include "v.h"',
    "include_dir/k.hip": KERNEL.format("#include <v.h>"),
    "absolute_header/absolute_header.hip": KERNEL.format('#include "TOP/absolute.h"'),
    "assembly/k.s": ASSEMBLY,
    "package/lib/__init__.py": "",
    "made/src/Makefile": "built:\n\tcat *.txt > built",
    "shared_header/a.h": '#include "../header/v.h"\nV',
}
VALUES = {
    "V = {}": "helper_module/helper.py package/lib/helper.py two_imports/helper.py "
    "late_import/helper.py common.py",
    "W = {}": "other_package/lib/helper.py",
    "{}": "data/v.txt joined_path/data/v.txt fstring/v_4.txt absolute.txt relative.txt "
    "remembered/v_4.txt declared/data/v.txt command/v_4.txt made/src/v.txt",
    "#define V {}": "header/v.h nested_cuh/v.h include_dir/inc/v.h absolute.h",
    ".set V, {}\n": "assembly/inc/v.inc",
}


def write(top, name, text):
    (top / name).parent.mkdir(parents=True, exist_ok=True)
    (top / name).write_text(text.replace("TOP", str(top)))


def write_benchmark(top, name, head="", before="", value="1"):
    write(top, f"{name}/{name}.py", TEMPLATE.format(top=head, before=before, value=value))
    return f"{name}/{name}.py"


def write_benchmarks(top):
    """Returns their files."""
    for name, text in KERNELS.items():
        write(top, name, text)
    files = [write_benchmark(top, name, *parts) for name, parts in (CASES | UNGUARDED).items()]
    for name, build in COMMANDS.items():
        lines = {"build": build, "run": f"{USE_THE_GPU}; cat built # {{x}}", "time": "{ms}"}
        lines |= {"parameters": {"x": 0}, "files": [".", "../header"]}
        files.append(f"{name}/{name}.yaml")
        write(top, files[-1], json.dumps(lines))
    set_value(top, 1)
    return files


def set_value(top, value):
    for form, names in VALUES.items():
        for name in names.split():
            write(top, name, form.format(value))
    write(top, "globbed/parts/one.npy", "")
    np.save(top / "globbed/parts/one.npy", value)
    pq.write_table(pa.table({"v": [value]}), top / "parquet/v_4.parquet")


def values(driver, names=CASES | COMMANDS | UNGUARDED):
    """The times or errors of each benchmark's points."""
    found = {name: set() for name in names}
    for row in driver.rows():
        found.get(row["benchmark"], set()).add(row["sim_ms"] or row["error"])
    return found
