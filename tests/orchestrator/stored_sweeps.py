"""Result tables with chosen times, for testing what reads them."""

from orchestrator.results.table import TABLE_FILE, build_results


def make_row(sim_ms=1.0, real_ms=None, status="ok", benchmark="scale", excluded=None, **params):
    is_ok = status == "ok"
    sim_ms = sim_ms if is_ok else None
    return params | {
        "point_id": f"{benchmark}{params}",
        "benchmark": benchmark,
        "gpu": "mi300a",
        "status": status,
        "missing": not is_ok,
        "error": None if is_ok else f"the point ended in {status}",
        "fidelity": ("full" if sim_ms else "functional") if is_ok else None,
        "sim_ms": sim_ms,
        "real_ms": real_ms,
        "rel_error": sim_ms / real_ms - 1 if sim_ms is not None and real_ms else None,
        "excluded": excluded is not None,
        "excluded_reason": excluded,
        "instructions": 1000 if is_ok else None,
        "bottleneck": "hbm" if sim_ms else None,
    }


def make_results(rows, **metadata):
    names = dict.fromkeys(name for row in rows for name in row)
    parameters = [name for name in names if name not in make_row()]
    return build_results(rows, parameters, ["bottleneck"], metadata)


def store(folder, rows, **metadata):
    folder.mkdir(exist_ok=True)
    (folder / TABLE_FILE).write_bytes(make_results(rows, **metadata).to_parquet())
    return str(folder)
