"""The JSON Schema with which editors complete and check a spec."""

import json
from typing import Any

from neuro_repro.spec.models import Spec
from neuro_repro.spec.phase import Phase


def spec_schema() -> dict[str, Any]:
    schema, phase = Spec.model_json_schema(), Phase.model_json_schema()
    definitions = schema["$defs"]
    # Agent and environment blocks are merged before they are checked, so any key may be left out of one.
    for name, definition in phase["$defs"].items():
        definitions[name] = {key: value for key, value in definition.items() if key != "required"}
    for holder in (schema, definitions["Condition"], definitions["PhaseEntry"]):
        for key in ("agent", "env"):
            kinds = phase["properties"][key]["oneOf"]
            holder["properties"][key] = {
                "description": holder["properties"][key]["description"],
                "anyOf": kinds,
            }
    definitions["Condition"]["type"] = ["object", "null"]
    # These stand for a plug-in's classes, and are not written in a spec.
    analyses = schema["properties"]["analyses"]["items"]
    analyses["oneOf"].remove({"$ref": analyses["discriminator"]["mapping"].pop("own")})
    for name in ("OwnAnalysis", "OwnLoss", "Part", "Plugin", "Interface"):
        definitions.pop(name, None)
    # pydantic does not translate an upper bound that follows a validator.
    schema = json.loads(json.dumps(schema).replace('"le":', '"maximum":'))
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}
