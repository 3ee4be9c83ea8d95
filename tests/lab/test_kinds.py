"""Agents, tasks and analyses are kinds in one registry, and ask one another only for what they declare."""

import re
import subprocess
import sys

import pandas as pd
import pytest
from guides import ROOT

import neuro_repro
from neuro_repro.errors import InputError
from neuro_repro.spec.agent import Agent
from neuro_repro.spec.analysis import Analysis
from neuro_repro.spec.task import Task

TOYS = ROOT / "tests/data/toy_kinds.py"
SMALL_A2C = "{kind: a2c, encoder: [{kind: linear, units: 8}], core_size: 8, environments: 2, rollout: 8}"


def run(folder, text):
    (folder / "spec.yaml").write_text(f"name: a\nseeds: 2\n{text}")
    return neuro_repro.run(folder / "spec.yaml", folder / "out", jobs=1)


def test_a_plug_ins_agent_task_and_analysis_run_to_a_report(tmp_path):
    results = run(
        tmp_path,
        f"plugin: {TOYS}\nagent: {{kind: q_learner, rate: 1}}\nenv: {{kind: chain}}\n"
        "sweep: {env.links: [3, 5]}\nphases: [{name: learn, episodes: 20}]\n"
        "analyses: [{kind: learning_curve}, {kind: value_at_start, steps: 20},"
        " {kind: lesion, units: [1], episodes: 1}]",
    )
    assert results.measures("value_at_start")["value"].tolist() == pytest.approx([0.9] * 2 + [0.9**3] * 2)
    assert results.measures("lesion")["drop"].tolist() == [1] * 4
    assert "Value at start" in results.report.read_text()
    checkpoint = results.checkpoint(where={"env.links": 5})
    assert neuro_repro.evaluate(checkpoint, 1, plugin=TOYS, jobs=1)["steps"].tolist() == [4]
    with pytest.raises(InputError, match=r"needs the code in toy_kinds\.py"):
        neuro_repro.evaluate(checkpoint, 1)


def test_a_built_in_agent_learns_a_plug_ins_task(tmp_path):
    agent = "{kind: dqn, encoder: [], batch_size: 8, learning_rate: 1e-2, target_every: 20}"
    results = run(
        tmp_path, f"plugin: {TOYS}\nagent: {agent}\nenv: {{kind: chain}}\nphases: [{{name: a, episodes: 40}}]"
    )
    assert results.scores.groupby("seed")["score"].last().tolist() == [1, 1]


@pytest.mark.parametrize(
    ("agent", "env", "length", "variables"),
    [
        (SMALL_A2C, "{kind: grid, map: '...G', time_limit: 20}", "steps: 32", "[column, action]"),
        (
            "{kind: dqn, batch_size: 8}",
            "{kind: t_maze, memory: 2, time_limit: 20}",
            "episodes: 1",
            "[row, turn]",
        ),
        (
            SMALL_A2C,
            "{kind: towers, length: 20, max_towers: 2, time_limit: 50}",
            "steps: 32",
            "[evidence, position]",
        ),
    ],
    ids=["a2c in a grid", "dqn in the T-maze", "a2c in the towers"],
)
def test_analyses_suit_any_agent_whose_recording_has_their_variables(tmp_path, agent, env, length, variables):
    on = f"steps: 2000, variables: {variables}"
    analyses = [
        "silent_units, steps: 2000",
        "similarity, steps: 2000",
        f"place_fields, {on}",
        f"tuning, {on}",
    ]
    if "dqn" not in agent:  # An untrained greedy agent stands still, and has no manifold.
        analyses.append(
            f"manifold, {on}, dims: [3], trees: 2, landmarks: 30, tsne_points: 100, controls: false"
        )
    listed = ", ".join(f"{{kind: {text}}}" for text in analyses)
    results = run(
        tmp_path, f"agent: {agent}\nenv: {env}\nphases: [{{name: a, {length}}}]\nanalyses: [{listed}]"
    )
    measures = pd.concat([results.measures(text.partition(",")[0]) for text in analyses], axis=1)
    first = variables[1:].partition(",")[0]
    assert {"silent", "cosine", "place_cells", f"monotonic_in_{first}"} < set(measures)
    assert measures["information"].notna().all()
    assert "dqn" in agent or measures[f"full_{first}_r"].notna().all()


@pytest.mark.parametrize(
    ("analysis", "words"),
    [
        (
            "tuning, variables: [speed]",
            "needs the variable `speed`, which `corridor` lacks. It has: position",
        ),
        ("place_fields", "needs the variable `row`"),
        ("selectivity, steps: 10", "needs each state once"),
        ("behaviour", "needs the variable `left_towers`"),
        ("floor_plan", "has no floor plan"),
        ("manifold, dims: [3, 12]", "has only 10 units"),
    ],
)
def test_an_analysis_names_what_it_lacks(tmp_path, analysis, words):
    with pytest.raises(InputError, match=f"line 6: analyses.0.*{words}"):
        run(
            tmp_path,
            "agent: {kind: dqn}\nenv: {kind: corridor}\n"
            "phases: [{name: a, episodes: 3, checkpoint_every: 1}]\n"
            f"analyses: [{{kind: {analysis}}}]",
        )


@pytest.mark.parametrize("family", [Agent, Task, Analysis])
def test_each_built_in_kind_lies_where_its_name_says(family):
    assert [family.named(name).kind for name in family.built_in()] == list(family.built_in())


def test_only_the_registry_and_gymnasium_import_by_name():
    """So `lint-imports` and the fingerprint see every other import."""
    files = (ROOT / "neuro_repro").rglob("*.py")
    by_name = {
        path.name for path in files if re.search(r"import_module\(|resolve_name|__import__", path.read_text())
    }
    assert by_name == {"kinds.py", "plugin_imports.py", "task.py"}


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [(["--help"], {"pandas", "PIL"}), (["check", *map(str, ROOT.glob("specs/*.yaml"))], set())],
    ids=["help", "check"],
)
def test_the_command_starts_without_the_heavy_libraries(arguments, unwanted):
    program = (
        "import sys, atexit, neuro_repro.cli as c; atexit.register(lambda: print(*sys.modules)); c.main()"
    )
    output = subprocess.check_output([sys.executable, "-c", program, *arguments], text=True)
    loaded = set(output.splitlines()[-1].split())
    assert "typer" in loaded
    assert not loaded & {"torch", "numba", "matplotlib", "sklearn", "scipy.stats", *unwanted}
