"""Random programs: two phases of statements, with a barrier between them."""

import random

from tools.random_programs.expressions import TYPES, Expressions

THREADS = 100  # one full wave and a partial one
OUTPUTS = 16  # 64-bit words of each thread in each phase
TOTALS = 10  # one for each width and kind of atomic
INPUT_BYTES = 2048

_VARIABLES = 7
_UNIFORMS = 3
_ARRAY_LENGTHS = (4, 9, 16, 40)
_ATOMICS = [(kind, name) for kind in ("i32", "u64") for name in ("add", "xor", "or", "min", "max")]


def program(seed: int) -> str:
    """Source that defines the function or kernel `program_SEED`."""
    source = random.Random(seed)
    first, second = (_Phase(source, f"phase_{seed}_{n}").write() for n in range(2))
    return f"{first}\n{second}\nPROGRAM(program_{seed}, phase_{seed}_0, phase_{seed}_1)\n"


class _Phase:
    def __init__(self, source: random.Random, name: str) -> None:
        self.random, self.name = source, name
        self.values = Expressions(source)
        self.variables: dict[str, str] = {}
        self.functions: list[str] = []
        self.array_type = source.choice(TYPES)
        self.array_length = source.choice(_ARRAY_LENGTHS)

    def write(self) -> str:
        lines = [*self._uniforms(), *self._declarations()]
        lines += self._block(self.random.randint(3, 6), depth=2, in_loop=False)
        results = [*self.variables, "array[t.id % LENGTH]", *(f"u{n}" for n in range(_UNIFORMS))]
        lines += [f"store(t.outputs + {n}, 0, {value});" for n, value in enumerate(results)]
        lines.append(f"*t.shared_own ^= {self.values.of('u64', 1)};")
        body = "\n  ".join(lines)
        return "\n".join(
            [*self.functions, f"INLINE void {self.name}(const Thread& t) {{\n  {body}\n}}"]
        )

    def _input(self, type_name: str, index: str) -> str:
        return f"input<{type_name}>(t, {TYPES.index(type_name)}, {index})"

    def _uniforms(self) -> list[str]:
        """Values that all lanes share, and so the scalar unit computes."""
        scalars = Expressions(self.random)
        for type_name in ("u32", "i32", "u64", "i64", self.random.choice(TYPES)):
            scalars.leaves[type_name].append(
                self._input(type_name, str(self.random.randrange(256)))
            )
        lines = []
        for number in range(_UNIFORMS):
            type_name = self.random.choice(("i32", "u32", "i64", "u64", *TYPES))
            lines.append(f"const {type_name} u{number} = {scalars.of(type_name, 2)};")
            for expressions in (scalars, self.values):
                expressions.leaves[type_name].append(f"u{number}")
        return lines

    def _declarations(self) -> list[str]:
        lines = []
        for number in range(_VARIABLES):
            type_name = self.random.choice(TYPES)
            index = f"t.id * {self.random.choice((1, 3, 5, 7))} + {self.random.randrange(256)}"
            lines.append(f"{type_name} v{number} = {self._input(type_name, index)};")
            self.variables[f"v{number}"] = type_name
            self.values.leaves[type_name].append(f"v{number}")
        self.values.leaves["u32"].append("t.id")
        return [
            *lines,
            "u64 spare = t.id;",
            f"constexpr u32 LENGTH = {self.array_length};",
            f"{self.array_type} array[LENGTH];",
            "for (u32 i = 0; i < LENGTH; ++i)",
            f"  array[i] = {self._input(self.array_type, 'i + t.id')};",
        ]

    def _block(self, count: int, depth: int, in_loop: bool) -> list[str]:
        return [self._statement(depth, in_loop) for _ in range(count)]

    def _braces(self, depth: int, in_loop: bool) -> str:
        return "{ " + " ".join(self._block(self.random.randint(1, 2), depth - 1, in_loop)) + " }"

    def _statement(self, depth: int, in_loop: bool) -> str:
        choice = self.random.random()
        if depth > 0 and choice < 0.3:
            return self._control(depth, in_loop)
        if in_loop and choice > 0.85:
            return f"if ({self.values.test(1)}) {self.random.choice(('break', 'continue'))};"
        if 0.3 <= choice < 0.45:
            return self._write_memory()
        name, type_name = self.random.choice(list(self.variables.items()))
        if 0.45 <= choice < 0.6:
            return f"{name} = {self._read_memory(type_name)};"
        if 0.6 <= choice < 0.66:
            return f"{name} = {self._call(type_name)};"
        return f"{name} = {self.values.of(type_name, self.random.randint(1, 3))};"

    def _control(self, depth: int, in_loop: bool) -> str:
        selector = self.values.of("u32", 1)
        match self.random.choice(("if", "else", "for", "do", "switch")):
            case "if":
                return f"if ({self.values.test(1)}) {self._braces(depth, in_loop)}"
            case "else":
                branches = self._braces(depth, in_loop), self._braces(depth, in_loop)
                return f"if ({self.values.test(1)}) {branches[0]} else {branches[1]}"
            case "for":
                return f"for (u32 n = {selector} % 6; n > 0; --n) {self._braces(depth, True)}"
            case "do":
                body, test = self._braces(depth, True), self.values.test(1)
                return f"{{ u32 trips = 0; do {body} while (++trips < 4 && {test}); }}"
        first, second, third = (self._statement(0, False) for _ in range(3))
        cases = f"case 0: {first} case 1: {second} break; case 3: {third}"
        return f"switch ({selector} % 5) {{ {cases} }}"

    def _write_memory(self) -> str:
        index = self.values.of("u32", 1)
        match self.random.choice(("array", "array", "global", "shared", "atomic")):
            case "array":
                return f"array[{index} % LENGTH] = {self.values.of(self.array_type, 2)};"
            case "global":
                value = self.values.of(self.random.choice(TYPES), 2)
                return f"store(t.outputs + {OUTPUTS - 3}, {index} % 17, {value});"
            case "shared":
                type_name = self.random.choice(TYPES)
                place = f"(({type_name}*)t.shared_own)[{index} % (8 / sizeof({type_name}))]"
                return f"{place} = hide_nan({self.values.of(type_name, 2)});"
        # Each total takes one commutative operation, so the order of the threads cannot matter.
        number, (kind, name) = self.random.choice(list(enumerate(_ATOMICS)))
        total = f"({kind}*)(t.{self.random.choice(('shared', 'global'))}_totals + {number})"
        return f"__atomic_fetch_{name}({total}, {self.values.of(kind, 1)}, __ATOMIC_RELAXED);"

    def _read_memory(self, type_name: str) -> str:
        index = self.values.of("u32", 1)
        match self.random.choice(("array", "input", "unaligned", "shared", "flat")):
            case "array":
                return self._converted(f"array[{index} % LENGTH]", self.array_type, type_name)
            case "input":
                return self._input(type_name, index)
            case "unaligned":
                return f"load<{type_name}>(t.inputs, {index} % {8 * INPUT_BYTES})"
            case "shared":
                return f"load<{type_name}>(t.shared_before, {index} % {8 * THREADS - 7})"
        places = f"t.id % 3 == 0 ? &spare : {index} & 1 ? t.shared_own : t.outputs + {OUTPUTS - 4}"
        return self._converted(f"exchange({places}, {self.values.of('u64', 1)})", "u64", type_name)

    def _converted(self, value: str, source: str, wanted: str) -> str:
        return f"[](auto x) {{ return {self._over({'x': source}).of(wanted, 1)}; }}({value})"

    def _over(self, parameters: dict[str, str]) -> Expressions:
        expressions = Expressions(self.random)
        for name, type_name in parameters.items():
            expressions.leaves[type_name].append(name)
        return expressions

    def _call(self, type_name: str) -> str:
        """A direct or recursive call, or one through a pointer that differs between lanes."""
        if self.random.random() < 0.2:
            call = f"recurse({self.values.of('u32', 0)} % 5, {self.values.of('u32', 1)})"
            return self._converted(call, "u32", type_name)
        parameters = {f"p{n}": self.random.choice(TYPES) for n in range(self.random.randint(1, 4))}
        arguments = ", ".join(self.values.of(kind, 0) for kind in parameters.values())
        callee = self._function(type_name, parameters)
        if self.random.random() < 0.4:
            callee = f"({self.values.test(0)} ? {callee} : {self._function(type_name, parameters)})"
        return f"{callee}({arguments})"

    def _function(self, type_name: str, parameters: dict[str, str]) -> str:
        name = f"{self.name}_function_{len(self.functions)}"
        signature = ", ".join(f"{kind} {parameter}" for parameter, kind in parameters.items())
        body = self._over(parameters).of(type_name, 2)
        self.functions.append(f"CALLED {type_name} {name}({signature}) {{ return {body}; }}")
        return name
