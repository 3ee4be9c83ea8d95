"""Brings the settings in an older checkpoint up to date, so that its agent acts exactly as it did."""

from typing import Any

_CONV = {"kind": "conv", "kernel": 2}
FORMAT_1_ENCODERS = {
    "dqn": [
        _CONV | {"channels": 16},
        _CONV | {"channels": 32},
        {"kind": "pool"},
        {"kind": "linear", "units": 32},
    ],
    "a2c": [
        _CONV | {"channels": 64, "kernel": 8, "stride": 2},
        _CONV | {"channels": 32},
        _CONV | {"channels": 64, "kernel": 3, "stride": 2},
        {"kind": "linear", "units": 180},
    ],
}


def migrated(phase: dict[str, Any], version: int) -> dict[str, Any]:
    return _from_format_1(phase) if version == 1 else phase


def _from_format_1(phase: dict[str, Any]) -> dict[str, Any]:
    """Default encoders had no padding, and goals and shuffles were drawn among the map's own cells."""
    agent, env = phase["agent"], phase["env"]
    if env["kind"] != "towers":
        agent = {"encoder": FORMAT_1_ENCODERS[agent["kind"]]} | agent
    if agent["kind"] == "a2c":
        agent = agent | {"losses": {"own": agent.get("losses", {})}}
    if env["kind"] == "grid":
        env = env | {"paired_draws": False}
    return phase | {"agent": agent, "env": env}
