"""What is set is what runs: assignments, sweeps, controls, pairing, and encoders that see everything."""

import numpy as np
import pytest
import torch
from guides import ROOT
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import chisquare
from support import phase

from neuro_repro.agents.dense import initial_weights, load_weights, sequential
from neuro_repro.errors import InputError
from neuro_repro.pipeline.notices import design_lines, design_warnings
from neuro_repro.spec.blindness import blind_pixels
from neuro_repro.spec.load import load_experiment
from neuro_repro.spec.phase import Phase
from neuro_repro.tasks.grid.mdp import grid_mdp, random_goal
from neuro_repro.tasks.grid.task import Grid
from neuro_repro.tasks.gymnasium.interface import Interface
from neuro_repro.tasks.gymnasium.task import Gymnasium

DEMO = ROOT / "specs/examples/moved-goal.yaml"
OPEN = "#######\n#.....#\n#.....#\n#.....#\n#.....#\n#######"
WALLED = "#######\n#..#..#\n#..#..#\n#.....#\n#.....#\n#######"
BASE = """\
name: design
seeds: 8
agent: {kind: dqn}
env: {kind: grid, map: "G...\\n....\\n....\\n...."}
"""
TWO_PHASES = "phases: [{name: A, episodes: 4}, {name: B, episodes: 4, %s}]\n"


@pytest.fixture
def load(tmp_path):
    def loaded(text, *assignments):
        (tmp_path / "spec.yaml").write_text(text)
        return load_experiment(tmp_path / "spec.yaml", assignments=assignments)

    return loaded


@pytest.mark.parametrize(
    ("assignment", "winner"),
    [
        ("agent.losses.negative.weight=0.5", "conditions.predictive.agent.losses.negative.weight"),
        ("agent.losses={positive: {weight: 1}}", "conditions.predictive.agent.losses.positive.weight"),
        ('env.map="G.......' + "\\n........" * 7 + '"', "phases.first goal.env.map"),
        ("agent.learning_rate=1e-2", "phases.second goal.agent.learning_rate"),
        ("conditions.predictive.agent.learning_rate=1e-2", "phases.second goal.agent.learning_rate"),
        ("sweep.agent.learning_rate=[1e-3, 1e-2]", "phases.second goal.agent.learning_rate"),
    ],
)
def test_a_setting_that_would_be_beaten_is_refused_with_the_key_that_wins(assignment, winner):
    with pytest.raises(InputError, match=f"`{winner}` on line \\d+ wins over"):
        load_experiment(DEMO, assignments=[assignment])


@pytest.mark.parametrize(
    ("assignments", "rates"),
    [
        (["phases.first goal.agent.learning_rate=0.01"], [0.01, 0.001]),
        (["agent.learning_rate=0.01", "phases.second goal.agent.learning_rate=0.02"], [0.01, 0.02]),
        (["sweep.phases.first goal.agent.learning_rate=[0.1, 0.01]"], [0.01, 0.001]),
    ],
)
def test_the_fixes_that_a_refusal_advises_work(assignments, rates):
    assert [
        p.agent.learning_rate for p in load_experiment(DEMO, assignments=assignments).variants[-1].phases
    ] == rates


VALUES = {"agent.epsilon": 0.25, "agent.discount": 0.25, "env.reward": 0.25, "env.time_limit": 25}
PLACES = ["", "phases.A.", "phases.B.", "conditions.b.", "conditions.b.phases.A.", "conditions.b.phases.B."]


@settings(max_examples=80)
@given(
    key=st.sampled_from(list(VALUES)),
    written=st.sets(st.sampled_from(PLACES), max_size=2),
    place=st.sampled_from(PLACES),
)
def test_an_accepted_assignment_holds_wherever_it_was_aimed(tmp_path_factory, key, written, place):
    def block(at):
        return f"{key.split('.')[0]}: {{{key.split('.')[1]}: {VALUES[key] * 2}}}," if at in written else ""

    path = tmp_path_factory.mktemp("set") / "spec.yaml"
    path.write_text(
        BASE + f"phases: [{{name: A, episodes: 4, {block('phases.A.')}}}, "
        f"{{name: B, episodes: 4, {block('phases.B.')}}}]\n"
        f"conditions: {{a: {{agent: {{latent_size: 3}}}}, b: {{{block('conditions.b.')} phases: "
        f"{{A: {{{block('conditions.b.phases.A.')}}}, B: {{{block('conditions.b.phases.B.')}}}}}}}}}"
    )
    try:
        experiment = load_experiment(path, assignments=[f"{place}{key}={VALUES[key]}"])
    except InputError as refusal:
        named = [other for other in written - {place, ""} if f"`{other}{key}`" in str(refusal)]
        assert named
        return
    assert experiment.settings != load_experiment(path).settings
    part, name = key.split(".")
    for variant in experiment.variants[place.startswith("conditions") :]:
        for own in variant.phases:
            if "phases" not in place or f"phases.{own.name}." in place:
                assert getattr(getattr(own, part), name) == VALUES[key]


@pytest.mark.parametrize(
    ("conditions", "assignment", "message"),
    [
        (
            "{a: {}, b: {agent: {losses: {positive: {weight: 1}}}}}",
            "agent.losses.negative.weight=1",
            "a control for `b`",
        ),
        (
            "{a: {}, b: {agent: {losses: {positive: {weight: 1}}}}}",
            "phases.B.agent.losses.negative.weight=1",
            "a control",
        ),
        ("{a: {}, b: {agent: {epsilon: 0.5}}}", "agent.epsilon=0.5", "the same in `agent.epsilon`"),
        (
            "{a: {}, b: {phases: {B: {freeze: [encoder], episodes: 9}}}}",
            "phases.B.freeze=[encoder]",
            "the same in `freeze`",
        ),
        (
            "{a: {}, b: {agent: {losses: {positive: {weight: 1}}}}}",
            "sweep.agent.losses=[{negative: {weight: 1}}]",
            "a control",
        ),
        (
            "{a: {}, b: {phases: {A: {episodes: 9}}}}",
            "phases.A.episodes=2",
            "`conditions.b.phases.A.episodes`",
        ),
        ("{a: {}}", "scales.paper.seeds=2", "would change nothing"),
    ],
)
def test_an_assignment_leaves_a_control_a_control(load, conditions, assignment, message):
    with pytest.raises(InputError, match=message):
        load(BASE + TWO_PHASES % "" + f"conditions: {conditions}", assignment)


def test_a_scales_key_is_not_beaten_either(load):
    with pytest.raises(InputError, match=r"`phases.B.agent.epsilon` on line 5 wins over `agent.epsilon`"):
        load(BASE + TWO_PHASES % "agent: {epsilon: 0.5}" + "scales: {paper: {agent.epsilon: 0.1}}")


def test_a_scale_neither_beats_an_assignment_nor_treats_a_control(tmp_path):
    path, treated = (
        tmp_path / "spec.yaml",
        "conditions: {a: {}, b: {agent: {losses: {positive: {weight: 1}}}}}\n",
    )
    for key, assignments, words in (
        ("phases.A.agent.epsilon", ["agent.epsilon=0.2"], "wins over"),
        ("agent.losses.negative.weight", [], "a control for `b`"),
    ):
        path.write_text(BASE + TWO_PHASES % "" + treated + f"scales: {{paper: {{{key}: 0.5}}}}")
        with pytest.raises(InputError, match=words):
            load_experiment(path, "paper", assignments)


@pytest.mark.parametrize(
    ("text", "assignments"),
    [
        (TWO_PHASES % 'env: {map: "....\\n....\\n....\\n...G"}', []),
        (TWO_PHASES % "" + 'conditions: {far: {env: {map: "....\\n....\\n....\\n...G"}}}', []),
        (TWO_PHASES % "", ['env.map="....\\n....\\n....\\n...G"']),
    ],
)
def test_a_new_mark_is_not_lost_under_a_goal_that_was_set_before(load, text, assignments):
    with pytest.raises(InputError, match=r"`goal: \[1, 1\]` still holds"):
        load(BASE.replace("kind: grid", "kind: grid, goal: [1, 1]") + text, *assignments)


@pytest.mark.parametrize("reset", ["encoder, value, prediction, optimiser, replay", "encoder, value"])
def test_a_phase_that_erases_the_difference_is_refused(load, reset):
    conditions = "conditions: {slow: {agent: {learning_rate: 1e-5}}, fast: {agent: {learning_rate: 1e-2}}}"
    with pytest.raises(InputError, match="`B` resets all that `slow` and `fast` learned"):
        load(BASE + TWO_PHASES % f"reset: [{reset}], agent: {{learning_rate: 1e-3}}" + conditions)
    assert load(BASE + TWO_PHASES % "reset: [value], agent: {learning_rate: 1e-3}" + conditions).variants


def test_what_differs_is_shown_phase_by_phase(load):
    text = BASE + TWO_PHASES % 'env: {map: "....\\n....\\n....\\n...G"}'
    lines = list(
        design_lines(load(text + 'conditions: {open: {}, walled: {env: {map: "G...\\n##..\\n....\\n...."}}}'))
    )
    assert lines[:2] == ["In `A` the conditions differ in:", "  env.map:"]
    assert "##.." in lines[3]
    assert lines[-1] == "In `B` the conditions have the same settings."


def test_seeds_count_from_the_first(load):
    first, later = (load(BASE + TWO_PHASES % "" + extra) for extra in ("", "first_seed: 100"))
    assert list(later.seeds) == list(range(100, 108))
    assert later.settings != first.settings


@given(
    seed=st.integers(0, 10_000), wider=st.sampled_from([OPEN, "###.###" + OPEN[7:], OPEN.replace("#", ".")])
)
def test_a_wall_changes_only_the_goal_and_the_images_that_it_covers(seed, wider):
    grids = [Grid(map=text, goal="random", shuffled=True) for text in (wider, WALLED)]
    goal, walled_goal = (random_goal(grid, seed) for grid in grids)
    assert walled_goal == goal or goal not in grids[1].cells()
    assert walled_goal in grids[1].cells()
    # The cell in which each cell's image shows the agent.
    shown, walled = (
        dict(zip(grid.cells(), map(tuple, np.argwhere(grid_mdp(grid, seed).images == 1)[:, 1:]), strict=True))
        for grid in grids
    )
    assert sorted(walled.values()) == grids[1].cells()
    assert all(walled[cell] == shown[cell] for cell in walled if shown[cell] in walled)


def test_goals_and_shuffles_are_uniform_over_edge_and_inside():
    grid = Grid(map="...\n...\n..#", goal="random", shuffled=True)
    tasks = [grid_mdp(grid, seed) for seed in range(800)]
    for counts in (
        sum(task.variables["goal"] for task in tasks),
        sum(task.images[4] == 1 for task in tasks).ravel()[:8],
    ):
        assert chisquare(counts).pvalue > 0.001


def test_seeds_whose_goals_cannot_be_paired_are_named(load):
    text = f"name: a\nseeds: 40\nagent: {{kind: dqn}}\nenv: {{kind: grid, goal: random, map: {OPEN!r}}}\n"
    text += (
        f"conditions: {{open: {{}}, wall: {{env: {{map: {WALLED!r}}}}}}}\nphases: [{{name: a, episodes: 1}}]"
    )
    covered = [s for s in range(40) if random_goal(Grid(map=OPEN, goal="random"), s) in [(1, 3), (2, 3)]]
    (warning,) = design_warnings(load(text.replace("'", '"')))
    assert f"({', '.join(map(str, covered))})" in warning


def pixels_seen(own):
    """Which pixels move the encoder's output, when all its weights are positive."""
    layers = own.networks["encoder"]
    encoder = sequential(layers)
    load_weights(
        encoder, {k: abs(w) + 0.01 for k, w in initial_weights(layers, np.random.default_rng(0)).items()}
    )
    _, rows, columns = own.image
    images = torch.cat([torch.zeros(1, rows * columns), torch.eye(rows * columns)]).reshape(-1, *own.image)
    with torch.no_grad():
        blank, *lit = encoder.double()(images.double()).sum(1)
    return torch.stack(lit) > blank * (1 + 1e-12)


def on_images(rows, columns, **agent):
    found = Interface(
        key=None, channels_last=False, shape=(1, rows, columns), dtype="uint8", actions=2, version=""
    )
    unit = "episodes" if agent["kind"] == "dqn" else "steps"
    return Phase(name="a", agent=agent, env=Gymnasium(id="Any-v0", interface=found), **{unit: 1})


@given(rows=st.integers(1, 19), columns=st.integers(1, 19), kind=st.sampled_from(["dqn", "a2c"]))
def test_a_default_encoder_responds_to_every_pixel(rows, columns, kind):
    assert pixels_seen(on_images(rows, columns, kind=kind)).all()


@given(
    rows=st.integers(8, 15),
    columns=st.integers(8, 15),
    kernel=st.integers(1, 3),
    stride=st.integers(1, 3),
    pad=st.booleans(),
)
def test_the_blind_pixels_of_a_users_encoder_are_counted(rows, columns, kernel, stride, pad):
    encoder = [
        {"kind": "conv", "channels": 2, "kernel": kernel, "stride": stride, "pad": pad},
        {"kind": "pool", "pad": pad},
    ]
    own = on_images(rows, columns, kind="dqn", encoder=encoder)
    assert blind_pixels(own) == (~pixels_seen(own)).sum()


def test_walls_that_an_encoder_drops_do_not_count(load):
    agent = {"encoder": [{"kind": "conv", "channels": 2, "kernel": 2, "stride": 2}]}
    assert blind_pixels(phase({"map": "#####\n#G..#\n#...#\n#...#\n#####"}, agent)) == 0
    experiment = load(
        BASE + TWO_PHASES % "", "agent.encoder=[{kind: conv, channels: 2, kernel: 3, stride: 2}]"
    )
    assert "In `A`, the encoder is blind to 7 pixels" in design_warnings(experiment)[0]
