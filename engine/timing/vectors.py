"""Steps over 16 cache tags or 64 lanes, each a few vector instructions of the host."""

from typing import Any

from llvmlite import ir

from engine.native import I32, I64, operation

TAG_FLAG_BITS = 4
_LANE_WEIGHTS = [pow(0x9E3779B1, lane + 1, 2**32) ^ lane << 20 for lane in range(64)]


def _load(builder: Any, address: Any, element: ir.Type, count: int) -> Any:
    pointer = builder.inttoptr(address, ir.VectorType(element, count).as_pointer())
    return builder.load(pointer, align=4)


def _splat(builder: Any, value: Any, like: Any) -> Any:
    if like.type.element != value.type:
        value = builder.trunc(value, like.type.element)
    first = builder.insert_element(like.type(ir.Undefined), value, I32(0))
    return builder.shuffle_vector(first, first, ir.VectorType(I32, like.type.count)(None))


def _moved_up(builder: Any, vector: Any, first: Any) -> Any:
    """Each element takes its lower neighbour's value."""
    count = vector.type.count
    order = ir.VectorType(I32, count)([count, *range(count - 1)])
    return builder.shuffle_vector(vector, _splat(builder, first, vector), order)


def _bits(builder: Any, flags: Any) -> Any:
    bits = builder.bitcast(flags, ir.IntType(flags.type.count))
    return bits if bits.type == I64 else builder.zext(bits, I64)


@operation
def matching_tags(builder: Any, address: Any, tag: Any) -> Any:
    """A bit for each of 16 tags that equals `tag`, flags aside."""
    tags = _load(builder, address, I32, 16)
    difference = builder.xor(tags, _splat(builder, tag, tags))
    return _bits(builder, builder.icmp_unsigned("<", difference, tags.type(1 << TAG_FLAG_BITS)))


@operation
def matching_addresses(builder: Any, addresses: Any, address: Any) -> Any:
    """A bit for each of 16 addresses that equals `address`."""
    own = _load(builder, addresses, I64, 16)
    return _bits(builder, builder.icmp_unsigned("==", own, _splat(builder, address, own)))


@operation
def push_tag(builder: Any, address: Any, tag: Any, last: Any) -> None:
    """Put `tag` first among 16, moving the others up as far as position `last`."""
    tags = _load(builder, address, I32, 16)
    moves = builder.icmp_signed("<=", tags.type(list(range(16))), _splat(builder, last, tags))
    pushed = builder.select(moves, _moved_up(builder, tags, tag), tags)
    builder.store(pushed, builder.inttoptr(address, tags.type.as_pointer()), align=4)


@operation
def block_changes(builder: Any, addresses: Any, shift: Any) -> Any:
    """A bit for each lane whose address is in another block than that of the lane below."""
    own = _load(builder, addresses, I64, 64)
    below = _load(builder, builder.sub(addresses, I64(8)), I64, 64)
    size = _splat(builder, builder.shl(I64(1), shift), own)
    return _bits(builder, builder.icmp_unsigned(">=", builder.xor(own, below), size))


@operation
def block_crossings(builder: Any, addresses: Any, shift: Any, lane_bytes: Any) -> Any:
    """A bit for each lane whose bytes run on into the next block."""
    first = _load(builder, addresses, I64, 64)
    last = builder.add(first, _splat(builder, builder.sub(lane_bytes, I64(1)), first))
    size = _splat(builder, builder.shl(I64(1), shift), first)
    return _bits(builder, builder.icmp_unsigned(">=", builder.xor(first, last), size))


@operation
def pattern_hash(builder: Any, addresses: Any, origin: Any, lanes: Any) -> Any:
    """32 bits that stand for the active lanes' distances from `origin`."""
    own = _load(builder, addresses, I32, 64)
    weighted = builder.mul(builder.sub(own, _splat(builder, origin, own)), own.type(_LANE_WEIGHTS))
    mixed = builder.xor(weighted, builder.lshr(weighted, own.type(15)))
    active = builder.bitcast(lanes, ir.VectorType(ir.IntType(1), 64))
    total = builder.module.declare_intrinsic(
        "llvm.vector.reduce.add.v64i32", fnty=ir.FunctionType(I32, [own.type])
    )
    return builder.zext(builder.call(total, [builder.select(active, mixed, own.type(0))]), I64)
