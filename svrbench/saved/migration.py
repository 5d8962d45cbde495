"""Bring the header of a model file in an earlier format up to the present one."""

from typing import Any


def migrated(header: dict[str, Any]) -> dict[str, Any]:
    """The header in the present format."""
    if header["version"] == 1:
        header = _from_format_1(header)
    if header["version"] <= 2:  # these had no widths, transforms or cells
        header = header | {"widths": None, "target_transform": {}, "cells": None}
    if header["version"] <= 3:  # these had one target, no series and no intervals
        recipe = header["recipe"] | {"series": None, "sources": {}}
        header = header | {
            "recipe": recipe,
            "trend": None,
            "calibrated": False,
            "other_targets": [],
        }
    return header  # format 4 lacks only fields of a series that have defaults


def _from_format_1(header: dict[str, Any]) -> dict[str, Any]:
    """Format 1 had no schema. It kept each column's notation with its encoding."""
    preprocessor = header["recipe"]
    encodings = {encoding["name"]: encoding for encoding in preprocessor["encodings"]}

    def column(name: str) -> dict[str, Any]:
        if name not in encodings:  # it is never read, but it places columns that have no names
            role = "target" if name == preprocessor["target"] else "feature"
            is_used = name == preprocessor["target"] or name in preprocessor["features"]
            return {"name": name, "role": role if is_used else "ignore", "kind": "text"}
        notation = encodings[name]["notation"]
        return {
            "name": name,
            "kind": encodings[name]["kind"],
            "decimal": notation["mark"],
            "unit": (notation["unit"] or "").strip(),
            "dates": notation["order"],
            "missing": preprocessor["na_values"],
        }

    schema = {
        "layout": {"header": "none" if preprocessor["target"].isdecimal() else None},
        "columns": [column(name) for name in preprocessor["columns"]],
    }
    plain = [
        {key: v for key, v in each.items() if key != "notation"} for each in encodings.values()
    ]
    return header | {"recipe": {"schema": schema, "encodings": plain}}
