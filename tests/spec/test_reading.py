"""Specs as people write them, and the mistakes they make."""

import json
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import jsonschema
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from neuro_repro.errors import InputError
from neuro_repro.spec.experiment import slug
from neuro_repro.spec.load import SCALES, load_experiment
from neuro_repro.spec.schema import spec_schema
from neuro_repro.training.store import history_digest

ROOT = Path(__file__).parents[2]
SPEC = """\
name: room
seeds: 2
agent:
  kind: dqn
  latent_size: 10
  learning_rate: 1e-4
conditions:
  plain: {}
  predictive:
    agent:
      losses:
        positive: {weight: 0.01, horizon: 0.5}
phases:
  - name: first
    episodes: 20
    env:
      kind: grid
      map: |
        #####
        #...#
        #.G.#
        #...#
        #####
  - name: second
    episodes: 10
    freeze: [encoder]
"""


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    def load(text=SPEC, *assignments, scale="standard"):
        path = tmp_path_factory.getbasetemp() / "spec.yaml"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_experiment(path, scale, assignments)

    return load


def digests(experiment):
    return [history_digest(variant.phases) for variant in experiment.variants]


@pytest.mark.parametrize(
    "text",
    [
        SPEC.replace("1e-4", "0.0001"),
        SPEC.replace("episodes: 20", "episodes: 2e1"),
        SPEC.replace("first", "renamed"),
        SPEC.replace("plain: {}", "plain:"),
        SPEC.replace("\n", "  \r\n").encode("utf-8-sig"),
        SPEC.encode("utf-16"),
        SPEC.replace("map: |\n", "map: |\n\n").replace("  - name: second", "\n  - name: second"),
        SPEC.replace("  latent_size: 10", "  <<: {latent_size: 3, discount: 0.9}\n  latent_size: 10"),
    ],
)
def test_other_spellings_are_the_same_runs(load, text):
    assert digests(load(text)) == digests(load())


def test_set_takes_positions_names_and_any_spelling_of_a_number(load):
    experiment = load(
        SPEC, "seeds=8", "phases.0.episodes=5e1", "phases.second.freeze=[]", "agent.learning_rate=3e-4"
    )
    first, second = experiment.variants[0].phases
    assert (len(experiment.seeds), first.episodes, second.freeze, second.agent.learning_rate) == (
        8,
        50,
        (),
        0.0003,
    )


def test_steps_may_be_written_as_2e7(load):
    text = "{name: t, agent: {kind: a2c}, phases: [{name: a, steps: 2e7, env: {kind: towers}}]}"
    assert load(text).variants[0].phases[0].steps == 20_000_000


@pytest.mark.parametrize("name", ["on", "off", "no", "null", "1.10", "007", "2024-01-01"])
def test_conditions_keep_their_names(load, name):
    assert load(SPEC.replace("plain:", f"{name}:")).variants[0].condition == name


def test_settings_carry_over_and_later_ones_win(load):
    text = SPEC.replace("plain: {}", "plain: {env: {pixels: scrambled}, phases: {second: {episodes: 3}}}")
    text += "    agent: {learning_rate: 0.5}\n  - {name: third, episodes: 1}\nsweep: {phases.first.agent.learning_rate: [1e-3, 0.01]}"
    plain, _, _, predictive = load(text).variants
    assert plain.point == {"phases.first.agent.learning_rate": "0.001"}
    assert [phase.agent.learning_rate for phase in predictive.phases] == [0.01, 0.5, 0.5]
    assert [(p.env.pixels, p.episodes, p.freeze) for p in plain.phases[1:]] == [
        ("scrambled", 3, ("encoder",)),
        ("scrambled", 1, ()),
    ]
    assert (predictive.phases[1].env.pixels, predictive.phases[1].episodes) == ("plain", 10)


def test_a_sweep_gives_no_loss_to_a_control(load):
    variants = load(SPEC + "sweep: {agent.losses.positive.weight: [0.1, 1]}").variants
    positive = [variant.phases[0].agent.losses.positive for variant in variants]
    assert [loss and loss.weight for loss in positive] == [None, None, 0.1, 1]


@pytest.mark.parametrize(
    "sweep", ["agent.losses.positive.weight: [0.1, 1]", "agent.losses.positive: [{weight: 0.1}, {weight: 1}]"]
)
def test_a_loss_with_no_weight_stays_off_and_swept_blocks_merge(load, sweep):
    text = (
        SPEC.replace("plain: {}", "plain: {agent: {losses: {positive: {weight: 0}}}}") + f"sweep: {{{sweep}}}"
    )
    positive = [variant.phases[0].agent.losses.positive for variant in load(text).variants]
    assert [(loss.weight, loss.horizon) for loss in positive] == [(0, 0), (0, 0), (0.1, 0.5), (1, 0.5)]


def test_set_reaches_keys_with_dots_and_is_not_lost_to_a_sweep(load):
    text = SPEC.replace("plain:", "rate 0.5:") + "sweep: {agent.latent_size: [3, 4]}"
    first, _ = load(text, "sweep.agent.latent_size=[7]", "conditions.rate 0.5.agent.epsilon=0.5").variants
    assert (first.phases[0].agent.latent_size, first.phases[0].agent.epsilon) == (7, 0.5)
    with pytest.raises(InputError, match="the sweep sets this key"):
        load(text, "agent.latent_size=7")


def test_a_new_wall_does_not_move_a_random_goal(load):
    text = SPEC.replace("#.G.#", "#???#").replace("kind: grid", "kind: grid\n      goal: random")
    text += '    env: {map: "#####\\n##..#\\n#???#\\n#...#\\n#####"}'
    for seed in range(8):
        goals = [phase.env.mdp(seed).variables for phase in load(text).variants[0].phases]
        assert len({(*cells["row"][cells["goal"]], *cells["column"][cells["goal"]]) for cells in goals}) == 1
    with pytest.raises(InputError, match="would move each seed's random goal"):
        load(text.replace("?", "."))
    with pytest.raises(InputError, match="can be 3 steps from a start"):
        load(text, "env.time_limit=2")


def test_keys_joined_by_commas_vary_together(load):
    variants = load(SPEC + "sweep:\n  agent.epsilon, phases.0.episodes: [[0.4, 12], [1, 6]]").variants[:2]
    assert [(v.point, v.phases[0].agent.epsilon, v.phases[0].episodes) for v in variants] == [
        ({"agent.epsilon": "0.4"}, 0.4, 12),
        ({"agent.epsilon": "1"}, 1, 6),
    ]


def test_scales(load):
    text = SPEC + "scales:\n  paper: {seeds: 45, phases.1.episodes: 600}"
    sizes = [
        (e.spec.seeds, e.variants[0].phases[1].episodes)
        for e in (load(text, scale=scale) for scale in SCALES)
    ]
    assert sizes == [(2, 4), (2, 10), (45, 600)]
    assert load(text, "seeds=3", scale="paper").spec.seeds == 3


HUGE_MAP = "\n".join(["        " + "." * 99 + "G"] * 100)
BOMB = "a0: &a0 [x, x, x, x]\n" + "".join(
    f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}, *a{i}, *a{i}]\n" for i in range(15)
)


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        ("seeds: 2", "seeds: 2\nseeds: 3", 3, "`seeds` is written twice, first on line 2"),
        ("latent_size: 10", "latent_size: true", 5, "agent.latent_size: found 'true'; write a whole number"),
        ("latent_size: 10", "latent_size: 2.5", 5, "whole number"),
        ("latent_size: 10", "latent_size: 0", 5, "greater than or equal to 1"),
        ("latent_size: 10", "latent_size:", 5, "found nothing"),
        ("1e-4", "0,0001", 6, "a point for decimals"),
        ("horizon: 0.5", "horizon: .nan", 12, "finite number"),
        ("horizon: 0.5", "horizon: nan", 12, "finite number"),
        ("horizon", "horizn", 12, "Did you mean `horizon`?"),
        ("positive:", "postive:", 12, "Did you mean `positive`?"),
        ("weight: 0.01, ", "", 12, "`weight` is missing"),
        ("freeze", "freez", 26, "Did you mean `freeze`?"),
        ("plain: {}", "plain: {agnet: {}}", 8, "Did you mean `agent`?"),
        ("plain: {}", "plain: {phases: {secnd: {}}}", 8, "Did you mean `second`?"),
        ("plain: {}", "plain: {phases: {second: {freez: []}}}", 8, "Did you mean `freeze`?"),
        ("plain: {}", "'=cmd': {}", 8, "formula"),
        ("[encoder]", "[encodr]", 26, "Did you mean `encoder`?"),
        ("[encoder]", "[core]", 26, "the dqn agent has no `core`"),
        ("[encoder]", "encoder", 26, "write a list"),
        ("kind: dqn", "kind: DQN", 4, "Did you mean `dqn`?"),
        ("dqn\n  latent_size: 10", "a2c\n  core_size: 10", 15, "is measured in `steps`"),
        ("  kind: dqn\n", "", 3, "`kind` is missing"),
        ("episodes: 20", "steps: 20", 15, "measured in `episodes`"),
        ("name: second", "name: First", 24, "is taken"),
        ("#.G.#", "#...#", 18, "no goal"),
        ("#.G.#", "#.G.##", 21, "this row has 6 cells"),
        ("#.G.#", "#.g.#", 21, "'g' in column 3"),
        ("#...#\n        #.G.#", "#.#.#\n        ##G.#", 20, "cannot be reached from row 2, column 2"),
        ("#.G.#", "#BG.#", 21, "give it a reward in `other_goals`"),
        ("kind: grid", "kind: grid\n      goal_moves: 1", 18, "only a random goal can be moved"),
        ("kind: grid", "kind: grid\n      other_goals: {G: 1}", 18, "pattern"),
        ("seeds: 2", "analyses: [{kind: selectivity}]", 2, "needs the variable `vertical`"),
        ("seeds: 2", "analyses: [{kind: transfer, baseline: plane}]", 2, "Did you mean `plain`?"),
        ("seeds: 2", "sweep: {'agent.epsilon, agent.discount': [0.5]}", 2, "make each value a list"),
        ("conditions:", "sweep: {agent.epsilon: [0.5, 1]}\nconditions:\n  greedy: {agent: {epsilon: 0.1}}", 7, "`greedy` and `plain` are the same"),
        ("freeze: [encoder]", "agent: {losses: {positive: {weight: 1}}}", 26, "also give the positive loss to `plain`"),
        ("map: |", "map:", 18, "Write `map: |`"),
        ("kind: grid", "kind: grid\n      time_limit: 1", 21, "`time_limit`"),
        ("freeze: [encoder]", "agent: {latent_size: 4}", 26, "add `encoder` to this phase's `reset`"),
        ("freeze: [encoder]", "agent: {encoder: [{kind: conv, channels: 1, kernel: 9}]}", 26, "too small for the encoder"),
        ("  latent_size", "\tlatent_size", 5, "Indent with spaces"),
        ("name: room", "name: !!python/object/apply:os.getcwd []", 1, "remove the tag"),
        ("name: room", "format: 2\nname: room", 1, "upgrade"),
        ("seeds: 2", "sweep: {agent.latent_sise: [5]}", 2, "Did you mean `latent_size`?"),
        ("seeds: 2", "sweep: {seeds: [5]}", 2, "cannot be swept"),
        ("seeds: 2", "sweep: {agent.discount: [0.5, 5e-1]}", 2, "lists a value twice"),
        ("seeds: 2", "sweep: {agent.losses.negative.weight: [1, 2]}", 2, "changes nothing"),
        ("seeds: 2", "scales: {paper: {agent.latnt_size: 5}}", 2, "Did you mean `latent_size`?"),
        ("seeds: 2", "analyses: [{kind: similarity, layer: encoder.conv3}]", 2, "there is no layer"),
        ("seeds: 2", "analyses: [{kind: similarity, at: [7]}]", 2, "no checkpoint after episode 7"),
        ("seeds: 2", "claims: [{panel: a, claim: b, tests: [{analysis: learning_curve, measure: area, of: x, expect: above}]}]", 2, "no condition `x`"),
        # Beyond a limit.
        ("seeds: 2", "seeds: 1e9", 2, "100000"),
        ("seeds: 2", f"sweep: {{agent.batch_size: &a {list(range(2, 900))}, agent.latent_size: *a, agent.target_every: *a}}", 2, "Split the spec"),
        ("latent_size: 10", "encoder: [&c {kind: conv, channels: 1024, kernel: 1}, *c, {kind: linear, units: 1024}]", 5, "GB of memory"),
        ("map: |\n", f"map: |\n{HUGE_MAP}\n", 18, "the limit is 64x64"),
        ("seeds: 2\n", BOMB, 2, "at most 50,000 values"),
    ],
    ids=lambda value: str(value)[:30],
)  # fmt: skip
def test_a_mistake_is_refused_with_its_line_and_fix(load, old, new, line, words):
    assert old in SPEC
    with pytest.raises(InputError) as error:
        load(SPEC.replace(old, new, 1))
    assert f"spec.yaml, line {line}: " in str(error.value)
    assert words in str(error.value)


@pytest.mark.parametrize(
    ("assignment", "words"),
    [
        ("seeds", "KEY=VALUE"),
        ("sedes=1", "Did you mean `seeds`?"),
        ("phases.2.episodes=1", "from 0 to 1"),
        ("conditions.plane.agent.epsilon=1", "Did you mean `plain`?"),
        ("name.x=1", "Shorten the key"),
        ("seeds=[", "not valid YAML"),
    ],
)
def test_a_mistaken_set_is_named(load, assignment, words):
    with pytest.raises(InputError) as error:
        load(SPEC, assignment)
    assert f"--set {assignment}: " in str(error.value)
    assert words in str(error.value)


KEYS = [
    *("name", "seeds", "agent", "env", "conditions", "sweep", "phases", "scales", "analyses", "claims", "agent.kind"),
    *("agent.losses", "agent.losses.value", "agent.encoder", "conditions.plain", "conditions.plain.phases", "phases.0"),
    *("conditions.plain.agent", "conditions.plain.phases.second", "phases.1.env", "phases.0.env.map", "phases.1.name"),
    *("conditions.plain.phases.first.agent", "scales.paper", "scales.smoke"),
]  # fmt: skip
WORDS = st.sampled_from(
    [
        "kind",
        "agent",
        "env",
        "agent.losses.positive.weight",
        "agent.kind",
        "phases.1.agent",
        "conv",
        "similarity",
        "dqn",
        " first",
        "x",
    ]
)
VALUES = st.recursive(
    st.none() | st.integers(-1, 3) | WORDS,
    lambda v: st.lists(v, max_size=2) | st.dictionaries(WORDS, v, max_size=2),
    max_leaves=4,
)


@settings(max_examples=600)
@given(
    edits=st.lists(st.tuples(st.sampled_from(KEYS), VALUES), min_size=1, max_size=2),
    scale=st.sampled_from(SCALES),
)
def test_nonsense_is_run_or_refused_but_never_crashes(load, edits, scale):
    with suppress(InputError):
        assert load(SPEC, *(f"{key}={json.dumps(value)}" for key, value in edits), scale=scale).variants


@given(first=st.text(min_size=1), second=st.text(min_size=1))
def test_any_name_makes_a_safe_and_distinct_file_name(first, second):
    assert Path(slug(first)).name == slug(first) != ".."
    assert (slug(first) == slug(second)) == (first == second)


@pytest.mark.parametrize("path", sorted((ROOT / "specs").rglob("*.yaml")), ids=lambda path: path.stem)
def test_shipped_specs_load_at_every_scale_and_fit_the_schema(path):
    assert all(load_experiment(path, scale).variants for scale in SCALES)
    # Editors read YAML 1.2, where 1e-3 is a number.
    document = yaml.safe_load(re.sub(r"\b(\d)e-", r"\1.0e-", path.read_text()))
    if "plugin" not in document:  # The schema cannot know its keys.
        jsonschema.validate(document, spec_schema())


def test_the_schema_refuses_a_misspelt_key():
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(
            {"name": "a", "phases": [{"name": "a", "agent": {"latnt_size": 3}}]}, spec_schema()
        )


def test_the_schema_and_the_reference_are_current_and_describe_every_field():
    assert json.loads((ROOT / "docs/spec.schema.json").read_bytes()) == spec_schema(), "run `make docs`"
    reference = subprocess.check_output([sys.executable, "-X", "utf8", ROOT / "scripts/spec_reference.py"])
    assert (ROOT / "docs/spec-reference.md").read_bytes() == reference, "run `make docs`"
