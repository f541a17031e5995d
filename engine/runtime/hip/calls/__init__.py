"""The implementation of each function of the API."""

from engine.runtime.hip.calls import (  # noqa: F401 (they fill the table)
    copies,
    devices,
    errors,
    graphs,
    hints,
    launches,
    memory,
    modules,
    nodes,
    rtc,
    streams,
)
