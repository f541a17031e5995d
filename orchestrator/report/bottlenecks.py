"""What the words in a `bottleneck` column mean."""

from collections.abc import Iterable

from orchestrator.report.document import Section, Table

MEANINGS = {
    "launch": "Launching takes longer than the kernel itself.",
    "atomics": "Atomic operations queue for the same addresses.",
    "valu": "The vector ALUs are busy.",
    "matrix": "The matrix cores are busy.",
    "salu": "The scalar ALU, which a CU's waves share, is busy.",
    "lds": "A CU's shared memory is busy with accesses or their bank conflicts.",
    "l1": "The vector L1 caches are busy, as with many or scattered accesses.",
    "l2": "The channels of the dies' L2 caches are busy.",
    "fabric": "The links between the dies and the memory are full.",
    "infinity_cache": "The memory channels are full. All that misses L2 passes their cache.",
    "hbm": "The bandwidth of the HBM is used up.",
    "coherence": "Writes wait for lines to be taken out of other dies' L2 caches.",
    "dispatch": "Workgroups cannot be started as fast as they end.",
    "latency": "No resource is half used: too few waves are there to hide the wait for loads.",
    "issue": "No resource is half used: waves wait for their own instructions and branches.",
    "barrier": "No resource is half used: waves wait for each other at barriers.",
}


def glossary(words: Iterable[str | None]) -> Section | None:
    used = set(words)
    rows = [[word, meaning] for word, meaning in MEANINGS.items() if word in used]
    table = Table(["bottleneck", "meaning"], rows)
    return Section("What the bottlenecks mean", tables=[table], is_aside=True) if rows else None
