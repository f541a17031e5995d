"""Steps over 16 cache tags or 64 lanes, each a few vector instructions of the host."""

from typing import Any

from llvmlite import ir

from engine.support.native import I32, I64, operation

_I16 = ir.IntType(16)
_LANE_WEIGHTS = [pow(0x9E3779B1, lane + 1, 2**32) ^ lane << 20 for lane in range(64)]


def _load(builder: Any, address: Any, element: ir.Type, count: int) -> Any:
    pointer = builder.inttoptr(address, ir.VectorType(element, count).as_pointer())
    return builder.load(pointer, align=4)


def _store(builder: Any, address: Any, vector: Any) -> None:
    builder.store(vector, builder.inttoptr(address, vector.type.as_pointer()), align=4)


def _splat(builder: Any, value: Any, like: Any) -> Any:
    if like.type.element != value.type:
        value = builder.trunc(value, like.type.element)
    first = builder.insert_element(like.type(ir.Undefined), value, I32(0))
    return builder.shuffle_vector(first, first, ir.VectorType(I32, like.type.count)(None))


def _moved_up(builder: Any, lanes: Any) -> Any:
    """Each lane takes the value of the one below. Loading so would wait for the stores before."""
    return builder.shuffle_vector(lanes, lanes, ir.VectorType(I32, 64)([0, *range(63)]))


def _bits(builder: Any, flags: Any) -> Any:
    bits = builder.bitcast(flags, ir.IntType(flags.type.count))
    return bits if bits.type == I64 else builder.zext(bits, I64)


@operation
def matching_tags(builder: Any, address: Any, tag: Any) -> Any:
    """A bit for each of 16 tags that equals `tag`."""
    tags = _load(builder, address, I32, 16)
    return _bits(builder, builder.icmp_unsigned("==", tags, _splat(builder, tag, tags)))


@operation
def ranks_below(builder: Any, address: Any, limit: Any) -> Any:
    """A bit for each of 16 ranks that is below `limit`."""
    ranks = _load(builder, address, _I16, 16)
    return _bits(builder, builder.icmp_signed("<", ranks, _splat(builder, limit, ranks)))


@operation
def close_gap(builder: Any, address: Any, old: Any, place: Any, top: Any) -> None:
    """Of 16 ranks, those above `old` fall by one, and any at `place` becomes `top`.

    A store of that one alone would hold up the next load of them all.
    """
    ranks = _load(builder, address, _I16, 16)
    above = builder.icmp_signed(">", ranks, _splat(builder, old, ranks))
    is_own = builder.icmp_signed("==", ranks.type(list(range(16))), _splat(builder, place, ranks))
    others = builder.add(ranks, builder.sext(above, ranks.type))
    _store(builder, address, builder.select(is_own, _splat(builder, top, ranks), others))


@operation
def open_gap(builder: Any, address: Any, old: Any) -> None:
    """Of 16 ranks, those below `old` rise by one, but 0 stays 0."""
    ranks = _load(builder, address, _I16, 16)
    below = builder.icmp_signed("<", ranks, _splat(builder, old, ranks))
    rises = builder.and_(below, builder.icmp_signed(">", ranks, ranks.type(0)))
    _store(builder, address, builder.sub(ranks, builder.sext(rises, ranks.type)))


@operation
def matching_addresses(builder: Any, addresses: Any, address: Any) -> Any:
    """A bit for each of 16 addresses that equals `address`."""
    own = _load(builder, addresses, I64, 16)
    return _bits(builder, builder.icmp_unsigned("==", own, _splat(builder, address, own)))


@operation
def addresses_within(builder: Any, addresses: Any, start: Any, end: Any) -> Any:
    """A bit for each lane whose address is in that range."""
    own = _load(builder, addresses, I64, 64)
    offsets = builder.sub(own, _splat(builder, start, own))
    size = _splat(builder, builder.sub(end, start), own)
    return _bits(builder, builder.icmp_unsigned("<", offsets, size))


@operation
def block_changes(builder: Any, addresses: Any, shift: Any) -> Any:
    """A bit for each lane whose address is in another block than that of the lane below."""
    own = _load(builder, addresses, I64, 64)
    below = _moved_up(builder, own)
    size = _splat(builder, builder.shl(I64(1), shift), own)
    return _bits(builder, builder.icmp_unsigned(">=", builder.xor(own, below), size))


@operation
def steps_of(builder: Any, addresses: Any, size: Any) -> Any:
    """A bit for each lane whose address is `size` above that of the lane below."""
    own = _load(builder, addresses, I64, 64)
    below = _moved_up(builder, own)
    steps = builder.sub(own, below)
    return _bits(builder, builder.icmp_unsigned("==", steps, _splat(builder, size, own)))


@operation
def all_follow(builder: Any, addresses: Any, size: Any) -> Any:
    """Whether `steps_of` would have every lane but the first. It is much quicker."""
    own = _load(builder, addresses, I64, 64)
    first = builder.load(builder.inttoptr(addresses, I64.as_pointer()))
    steps = builder.mul(
        _splat(builder, builder.and_(size, I64(0xFF)), own), own.type(list(range(64)))
    )
    errors = builder.xor(own, builder.add(_splat(builder, first, own), steps))
    merged = builder.module.declare_intrinsic(
        "llvm.vector.reduce.or.v64i64", fnty=ir.FunctionType(I64, [own.type])
    )
    return builder.zext(builder.icmp_unsigned("==", builder.call(merged, [errors]), I64(0)), I64)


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
