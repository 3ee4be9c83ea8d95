"""Brings the settings in an older checkpoint up to date, so that its agent acts exactly as it did."""

from typing import Any

from neuro_repro.spec import a2c, dqn


def migrated(phase: dict[str, Any], version: int) -> dict[str, Any]:
    return _from_format_1(phase) if version == 1 else phase


def _from_format_1(phase: dict[str, Any]) -> dict[str, Any]:
    """Default encoders had no padding, and goals and shuffles were drawn among the map's own cells."""
    agent, env = phase["agent"], phase["env"]
    if env["kind"] != "towers":
        agent = {"encoder": {"dqn": dqn, "a2c": a2c}[agent["kind"]].PAPER_ENCODER} | agent
    if env["kind"] == "grid":
        env = env | {"paired_draws": False}
    return phase | {"agent": agent, "env": env}
