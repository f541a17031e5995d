"""Encodings, opcode tables, the decoder and the disassembler."""

from engine.isa.decoder import decode
from engine.isa.disassembler import disassemble
from engine.isa.instruction import Encoding, File, Instruction, Operand, Special

__all__ = ["Encoding", "File", "Instruction", "Operand", "Special", "decode", "disassemble"]
