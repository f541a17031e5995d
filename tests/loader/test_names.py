import pytest

import engine
from engine.errors import UnknownSymbolError
from engine.loader import compile_hip, load_code_object

SOURCE = """
namespace blas {
template <class T, int N> __global__ void scale(T*) {}
template __global__ void scale<float, 2>(float*);
template __global__ void scale<unsigned, 4>(unsigned*);
__global__ void copy(int*) {}
__global__ void swap(int*) {}
}
__global__ void swap(int*) {}
__global__ void add(int*) {}
__global__ void add(void (*)(int)) {}
"""


@pytest.fixture(scope="module")
def code():
    return load_code_object(compile_hip(SOURCE, "gfx942"))


@pytest.mark.parametrize(
    ("name", "symbol"),
    [
        ("_Z3addPi", "_Z3addPi"),
        ("add(int *)", "_Z3addPi"),
        ("copy", "_ZN4blas4copyEPi"),
        ("blas::swap", "_ZN4blas4swapEPi"),
        ("swap", "_Z4swapPi"),
        ("scale<float,2>", "_ZN4blas5scaleIfLi2EEEvPT_"),
        ("void blas::scale<unsigned int, 4>(unsigned int*)", "_ZN4blas5scaleIjLi4EEEvPT_"),
    ],
)
def test_spellings_of_a_kernels_name(code, name, symbol):
    assert code.kernel(name).name == symbol


@pytest.mark.parametrize(("name", "listed"), [("add", r"add\(int\*\)"), ("scale", "<float, 2>")])
def test_an_ambiguous_name_lists_the_choices(code, name, listed):
    with pytest.raises(UnknownSymbolError, match=f"ambiguous.*{listed}"):
        code.kernel(name)


def test_a_misspelt_name_gets_a_suggestion(code):
    with pytest.raises(UnknownSymbolError, match="did you mean 'copy'"):
        code.kernel("cpy")


def test_a_module_says_which_kernels_it_has(code):
    module = engine.Device("mi300a", fidelity="functional").load(code)
    assert "blas::copy" in module
    assert "paste" not in module
    assert "_Z4swapPi" in list(module)
