"""wavesweep disasm."""

from argparse import Namespace

from engine.commands.selection import selected_code
from engine.isa import decode, disassemble
from engine.loader.names import demangle


def execute(options: Namespace) -> None:
    """The listing is valid assembly: offsets and encodings are in comments."""
    code = selected_code(options)
    image = code.image(0)
    names = [code.kernel(options.kernel).name] if options.kernel else code.functions
    for name in sorted(names, key=code.functions.__getitem__):
        start, size = code.functions[name]
        print(f"{name}:  // {demangle(name)}")
        for instruction in decode(image, start, start + size, code.arch):
            offset = instruction.offset
            encoding = image[offset : offset + instruction.size].hex(" ", 4)
            print(f"  {disassemble(instruction):<64} // {offset:#06x}: {encoding}")
        print()
