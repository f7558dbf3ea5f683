"""Tasks as Label Studio's JSON export writes them."""

import json
from datetime import UTC, datetime, timedelta

START = datetime(2025, 3, 3, 9, tzinfo=UTC)


def stamp(seconds):
    return (START + timedelta(seconds=float(seconds))).strftime("%Y-%m-%dT%H:%M:%S.%fZ")


def item(name, kind, value, **fields):
    return {"from_name": name, "to_name": "text", "type": kind, "value": {kind: value}, **fields}


def annotation(result, at=0, by=1, lead_time=5.0, **fields):
    times = {"created_at": stamp(at), "updated_at": stamp(at)}
    return {"result": result, "completed_by": by, "lead_time": lead_time, **times, **fields}


def task(text, *annotations, topic=None, gold=None, **fields):
    meta = {"gold": gold, "ato": {"topic": topic, "batch": 0}} if topic is not None else {"gold": gold}
    return {"data": {"text": text}, "annotations": list(annotations), "meta": meta, **fields}


def write_export(path, tasks):
    """Numbers the tasks and their annotations in the order given."""
    tasks = [{"id": number, **one} for number, one in enumerate(tasks, 1)]
    for number, one in enumerate((one for owner in tasks for one in owner["annotations"]), 1):
        one.setdefault("id", number)
    path.write_text(json.dumps(tasks))
    return path
