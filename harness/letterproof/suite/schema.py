"""The JSON Schemas by which editors complete and check transcripts and `assignment.yaml`."""

import json

from letterproof.suite.assignments import ASSIGNMENT
from letterproof.suite.forms import Schema, many, record, word
from letterproof.suite.transcripts import STEP_KEYS, STEPS, TRANSCRIPT

ASSIGNMENT_SCHEMA, TRANSCRIPT_SCHEMA = "assignment.schema.json", "transcript.schema.json"


def schema_files() -> dict[str, bytes]:
    """Return each schema as JSON, by its file's name."""
    # With no `io`, the first step tells the channel, which is never a pipe.
    untold = STEP_KEYS["screen"] | STEP_KEYS["http"] | STEP_KEYS["calls"] | STEP_KEYS["terminal"]
    steps = [({"not": {"required": ["io"]}}, record(untold))] + [
        ({"required": ["io"], "properties": {"io": word([name]).schema}}, step)
        for name, step in STEPS.items()
    ]
    by_io = [{"if": io, "then": {"properties": {"steps": many(s).schema}}} for io, s in steps]
    transcript = TRANSCRIPT.schema | {"required": ["steps"], "allOf": by_io}
    return {
        ASSIGNMENT_SCHEMA: _file("letterproof assignment.yaml", ASSIGNMENT.schema),
        TRANSCRIPT_SCHEMA: _file("letterproof transcript", transcript),
    }


def _file(title: str, schema: Schema) -> bytes:
    head = {"$schema": "http://json-schema.org/draft-07/schema#", "title": title}
    whole = head | schema | {"type": ["object", "null"]}
    return json.dumps(whole, separators=(",", ":")).encode() + b"\n"


def modeline(path: str) -> str:
    """Return the comment that points an editor to a schema, by its path from the YAML file."""
    return f"# yaml-language-server: $schema={path}"
