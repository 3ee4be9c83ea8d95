"""The JSON Schema with which editors complete and check a spec."""

import json
from typing import Any

from pydantic.json_schema import models_json_schema

from neuro_repro.spec.agent import Agent
from neuro_repro.spec.analysis import Analysis
from neuro_repro.spec.layers import LayerKind
from neuro_repro.spec.models import Spec
from neuro_repro.spec.task import Task


def spec_schema() -> dict[str, Any]:
    families = {f.home: [f.named(name) for name in f.built_in()] for f in (Agent, Task, Analysis, LayerKind)}
    kinds = [kind for family in families.values() for kind in family]
    definitions = models_json_schema([(model, "validation") for model in (Spec, *kinds)])[1]["$defs"]
    for kind in kinds:
        own = {"const": kind.kind, "default": kind.kind, "description": "Selects this kind."}
        definitions[kind.__name__]["properties"] = {"kind": own} | definitions[kind.__name__]["properties"]
    # Agent and environment blocks are merged before they are checked, so any key may be left out of one.
    for name in definitions.keys() - {"Spec", "PhaseEntry", "Claim", "Test"}:
        definitions[name].pop("required", None)
    for holder in ("Spec", "Condition", "PhaseEntry"):
        for key, family in {"agent": Agent.home, "env": Task.home}.items():
            description = definitions[holder]["properties"][key]["description"]
            definitions[holder]["properties"][key] = {"description": description, "family": family}
    definitions["Condition"]["type"] = ["object", "null"]

    def completed(node: dict[str, Any]) -> dict[str, Any]:
        if "family" in node:
            node["anyOf"] = [{"$ref": f"#/$defs/{kind.__name__}"} for kind in families[node.pop("family")]]
        if "le" in node:  # pydantic does not translate an upper bound that follows a validator.
            node["maximum"] = node.pop("le")
        return node

    for name in ("OwnLoss", "Part", "Plugin", "Interface"):  # These are found, not written.
        definitions.pop(name, None)
    schema = {**definitions.pop("Spec"), "$defs": definitions}
    schema = json.loads(json.dumps(schema), object_hook=completed)
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}
