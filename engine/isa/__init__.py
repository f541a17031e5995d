"""Encodings, opcode tables, the decoder and the disassembler."""
