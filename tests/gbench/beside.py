# SPDX-License-Identifier: MIT
"""Usage: beside.py GOOGLE.JSON OURS.JSON

Checks that a suite gives the same rows, keys and exact figures with both libraries.
"""
import json
import math
import sys

theirs, ours = (json.load(open(path)) for path in sys.argv[1:])
rows = {(row["name"], row.get("repetition_index", 0)): row
        for row in ours["benchmarks"] + ours["failed_benchmarks"]}
exact = ("plain", "threads_mean", "each", "rate", "steady", "inverse", "zero", "items_per_second")
for row in theirs["benchmarks"]:
    name = row["name"].replace("/manual_time_", "_")
    mine = rows.pop((name, row.get("repetition_index", 0)))
    if row.get("error_occurred"):
        assert mine["error_message"] == row["error_message"], name
        continue
    if row["run_type"] == "iteration" and name != "bytes_once":
        assert mine["real_time"] is not None, name
        assert not set(row) - set(mine), (name, set(row) - set(mine))
    for key in "label", "time_unit", "threads", "run_type", "aggregate_name":
        assert mine.get(key) == row.get(key) or key not in row, (name, key)
    if name.startswith("counted"):
        for key in exact:
            assert math.isclose(mine[key], row[key], rel_tol=1e-5), (name, key, mine[key], row[key])
        assert math.isclose(mine["real_time"], 4), name
assert not rows, list(rows)
