"""A launch's roofline, as SVG for a page. matplotlib is imported on first use."""

import io
import logging
import re
from typing import NamedTuple

from engine.profile.results import Profile

_INK, _RULE = "#5f6b7a", "#e3e7ec"  # page.css has them as --faint and --rule
_NEGLIGIBLE = 0.001  # of the traffic of L2


class Level(NamedTuple):
    """Of the memory."""

    name: str
    bytes: float
    hit_rate: float | None
    load: float
    peak: float | None  # bytes per second, if one figure describes it
    colour: str


def levels_of(profile: Profile) -> list[Level]:
    gpu, counters, loads = profile.gpu, profile.counters, profile.loads
    l2 = gpu.xcds * gpu.l2_channels * gpu.l2_read_bytes_per_cycle * gpu.clock_mhz * 1e6
    fabric_gbps = gpu.xcds * (gpu.fabric_read_gbps + gpu.fabric_write_gbps)
    described = {
        "l1": ("L1", None, "#7f6bdb"),
        "l2": ("L2", l2, "#1a9e77"),
        "infinity_cache": (
            "Infinity Cache" if gpu.infinity_cache_bytes else "Memory channels",
            min(gpu.infinity_cache_gbps, fabric_gbps) * 1e9,
            "#d96a00",
        ),
        "hbm": ("HBM", gpu.hbm_gbps * 1e9, "#1868c9"),
    }
    levels = []
    for key, (name, peak, colour) in described.items():
        traffic, hit_rate = counters[f"{key}_traffic_bytes"], counters.get(f"{key}_hit_rate")
        levels.append(Level(name, traffic, hit_rate, loads[key], peak, colour))
    return levels


def roofline_svg(profile: Profile) -> str:
    """Empty if there is nothing to plot. It holds no text of the user's."""
    least_bytes = _NEGLIGIBLE * profile.counters["l2_traffic_bytes"]
    levels = [level for level in levels_of(profile) if level.peak and level.bytes > least_bytes]
    if not (profile.flops and levels):
        return ""
    logging.getLogger("matplotlib").setLevel(logging.ERROR)  # it announces making its font cache
    import matplotlib.style
    from matplotlib.figure import Figure

    rate, top = profile.flops / profile.kernel_ms / 1e9, max(profile.peak_flops.values()) / 1e12
    intensities = [profile.flops / level.bytes for level in levels]
    ridges = [top * 1e12 / (level.peak or 1) for level in levels]
    left, right = min(*intensities, *ridges) / 4, max(*intensities, *ridges) * 6
    style = dict.fromkeys(["text.color", "axes.labelcolor", "xtick.color", "ytick.color"], _INK)
    style |= {"axes.edgecolor": _RULE, "grid.color": _RULE, "svg.hashsalt": profile.key}
    with matplotlib.style.context(["default", style | {"svg.fonttype": "none"}]):
        figure = Figure(figsize=(6.4, 3.9), layout="constrained")
        axes = figure.subplots()
        axes.set(xscale="log", yscale="log", xlabel="FLOP per byte of the level's traffic")
        axes.set(ylabel="TFLOP/s", xlim=(left, right))
        for level, intensity, ridge in zip(levels, intensities, ridges, strict=True):
            axes.plot([left, ridge], [top * left / ridge, top], color=level.colour, linewidth=1.3)
            size = 11 - 3 * levels.index(level)  # so that none hides another
            axes.plot(intensity, rate, "o", color=level.colour, label=level.name, markersize=size)
        for name, peak in profile.peak_flops.items():
            start = max(min(ridges) * peak / 1e12 / top, left)
            axes.plot([start, right], [peak / 1e12] * 2, color=_INK, linewidth=1.3)
            place = dict(xytext=(-3, 3), textcoords="offset points", ha="right")
            axes.annotate(f"{name}: {peak / 1e12:,.0f}", (right, peak / 1e12), **place)  # type: ignore[arg-type]
        axes.set_ylim(min(rate / 3, top * left / max(ridges)), max(top, rate) * 2.5)
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter("{x:g}")
        axes.minorticks_off()
        axes.grid()
        figure.legend(loc="outside upper center", ncols=len(levels), frameon=False)
        figure.savefig(text := io.StringIO(), format="svg", transparent=True)
    svg = text.getvalue()
    svg = re.sub(
        r"<metadata>.*?</metadata>|<style.*?</style>", "", svg[svg.index("<svg") :], flags=re.S
    )
    return svg.replace(_INK, "var(--faint)").replace(_RULE, "var(--rule)")
