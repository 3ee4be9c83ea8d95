"""From a log of known scores to tables, sentences and figures."""

import json
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from PIL import Image

from neuro_repro.errors import InputError
from neuro_repro.figures.chart import Chart, read_chart
from neuro_repro.figures.clouds import draw_cloud
from neuro_repro.figures.draw import draw
from neuro_repro.figures.user_style import read_style
from neuro_repro.pipeline.analyse.stage import analyse_stage
from neuro_repro.spec.load import load_experiment

SPEC = """\
name: known
seeds: 8
first_seed: 100
agent: {kind: dqn}
env: {kind: grid, map: "G...\\n...."}
conditions:
  slow: {}
  fast: {agent: {epsilon: 0.5}}
  short: {phases: {B: {episodes: 30}}}
phases: [{name: A, episodes: 10}, {name: B, episodes: 60}]
analyses:
  - {kind: learning_curve, shown: [fast]}
  - {kind: transfer}
  - {kind: final_score}
  - {kind: transfer, name: steps, of: length, criterion: 10}
  - {kind: learning_curve, name: earned, of: reward}
claims:
  - {panel: sooner, claim: a, paper_value: -10,
     tests: [&time {analysis: learning_curve, measure: time_to_criterion,
       of: fast, minus: slow, expect: below}]}
  - {panel: censored, claim: a, paper_value: -50, tests: [{<<: *time, of: short}]}
  - {panel: too small, claim: a, paper_value: -60, tests: [*time]}
  - {panel: second fails, claim: a, paper_value: -10,
     tests: [*time, {analysis: earned, measure: area, of: slow, expect: above, bound: 0.9}]}
  - {panel: in time, claim: a, tests: [&short {<<: *time, of: short, minus: null, bound: 200}]}
  - {panel: each in time, claim: a, tests: [{<<: *short, every_seed: true}]}
  - {panel: late, claim: a, tests: [{<<: *short, expect: above}]}
  - {panel: shortcut, claim: a, tests: [{<<: *time, analysis: steps}]}
"""


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    """In B, `fast` solves the task from episode 10 to 17, by seed; `slow` from 40; and `short` never."""
    out = tmp_path_factory.mktemp("known")
    (out / "spec.yaml").write_text(SPEC)
    experiment, frames = load_experiment(out / "spec.yaml"), []
    for variant, seed in experiment.runs():
        for phase in variant.phases:
            episode = np.arange(phase.length)
            score = 1.0 * (episode >= (seed - 90 if variant.condition == "fast" else 40))
            run = {"condition": variant.condition, "seed": seed, "phase": phase.name, "episode": episode}
            length = 150 - 147 * score
            frames.append(
                pd.DataFrame(
                    run | {"step": length.cumsum(), "score": score, "reward": score, "length": length}
                )
            )
    pd.concat(frames).to_csv(out / "log.csv")
    (out / "diverged.csv").write_text("condition\n")
    analyse_stage(experiment, out)
    return out


def table(out, name):
    return pd.read_csv(out / f"tables/{name}.csv")


def test_a_measure_has_one_definition_over_a_common_length(out):
    curve, final = (
        table(out, f"seeds/{name}").query("phase == 'B'") for name in ("learning_curve", "final_score")
    )
    transfer = table(out, "seeds/transfer")
    for measure in ("area", "final", "time_to_criterion"):
        assert curve[measure].tolist() == transfer[measure].tolist()
    assert final["score"].tolist() == curve["final"].tolist() == [1] * 16 + [0] * 8
    assert transfer["time_to_criterion"].tolist() == [29] * 8 + list(range(14, 22)) + [29] * 8
    assert table(out, "seeds/steps")["time_to_criterion"].equals(transfer["time_to_criterion"])
    assert "time_to_criterion" not in table(out, "seeds/earned")


def test_verdicts_stand_beside_the_test_that_decided(out):
    claims = table(out, "claims").set_index("panel")
    assert claims["verdict"].to_dict() == {
        "sooner": "reproduced",
        "censored": "inconclusive",
        "too small": "not reproduced",
        "second fails": "not reproduced",
        "in time": "inconclusive",
        "each in time": "inconclusive",
        "late": "inconclusive",
        "shortcut": "reproduced",
    }
    assert claims.loc["sooner", ["value", "smallest_effect"]].tolist() == [-26.5, 5]
    failed = claims.loc["second fails"]
    assert (failed["test"], failed["value"], np.isnan(failed["paper_value"])) == (
        "area (earned) of slow, above 0.9",
        pytest.approx(1 / 3, abs=1e-5),
        True,
    )
    compared = (
        table(out, "comparisons/transfer")
        .set_index(["condition", "measure"])
        .loc["fast", "time_to_criterion"]
    )
    assert compared[["low", "high"]].tolist() == claims.loc["sooner", ["low", "high"]].tolist()


def test_every_interval_stays_in_its_range(out):
    for name in ("learning_curve", "final_score", "earned"):
        drawn = table(out, f"charts/{name}")
        assert drawn["low"].min() == 0
        assert drawn["high"].max() == 1


def test_the_report_answers_first_and_once(out):
    report = json.loads((out / "tables/report.json").read_text())
    answers = report["answers"]
    assert len(answers) == len(set(answers))
    text = "\n".join(answers)
    assert "(episodes, window 5) is lower for fast than for slow: 17.5 against 44, a" in text
    assert "within the shortest run's length is unknown for short and slow" in text
    assert "8 and 8 of their 8 runs had not got there" in text
    assert {"phase": "B", "key": "episodes", "values": {"slow": "60", "fast": "60", "short": "30"}} in report[
        "differences"
    ]


def test_a_swept_length_is_no_effect(tmp_path):
    head = SPEC[: SPEC.index("conditions")] + "phases: [{name: A, episodes: 1}]\n"
    sweep = 'sweep: {"agent.latent_size, phases.A.episodes": [[5, 20], [10, 40]]}\n'
    test = "{analysis: learning_curve, measure: time_to_criterion, of: default, across: agent.latent_size"
    (tmp_path / "spec.yaml").write_text(
        f"{head}{sweep}claims: [{{panel: a, claim: a, tests: [{test}, expect: above}}]}}]"
    )
    experiment = load_experiment(tmp_path / "spec.yaml")
    pd.DataFrame(
        {
            "condition": "default",
            **variant.point,
            "seed": seed,
            "phase": "A",
            "episode": episode,
            "step": episode,
            "score": episode / 100,
        }
        for variant, seed in experiment.runs()
        for episode in range(variant.phases[0].length)
    ).to_csv(tmp_path / "log.csv")
    (tmp_path / "diverged.csv").write_text("condition\n")
    analyse_stage(experiment, tmp_path)
    assert table(tmp_path, "claims").loc[0, ["value", "verdict"]].tolist() == [0, "inconclusive"]
    differences = table(tmp_path, "comparisons/learning_curve").set_index("measure")["difference"]
    assert differences.to_dict() == {"area": 0, "final": 0.2, "time_to_criterion": 0}


def test_conditions_keep_their_colours_and_each_seed_is_drawn(out):
    for name in ("learning_curve", "transfer", "final_score"):
        assert read_chart(out / f"tables/charts/{name}.json")[0].series == ["slow", "fast", "short"]
    times = table(out, "charts/transfer").query("measure == 'time_to_criterion' and series == 'fast'")
    assert times.filter(like="seed_").iloc[0].to_dict() == {f"seed_{100 + i}": 14 + i for i in range(8)}


@pytest.mark.parametrize(("values", "middle"), [([-1, 0, 5], 0), ([1, 2, 5], 3)])
def test_signed_values_get_a_map_that_is_centred_on_zero(values, middle):
    axes = Figure().add_subplot()
    draw_cloud(
        axes, Chart(kind="clouds", title=""), pd.DataFrame(dict.fromkeys(["x", "y", "z", "value"], values))
    )
    assert axes.collections[0].norm(middle) == 0.5


def test_a_style_file_sets_width_font_and_format(out, tmp_path):
    style = "figure.figsize: 3.5, 2\r\nfont.size: 6\r\nfont.family: DejaVu Serif\r\n"
    style += "savefig.format: svg\r\nsavefig.dpi: 100"
    (tmp_path / "journal.mplstyle").write_bytes(style.encode("utf-8-sig"))
    for name in ("transfer", "learning_curve"):
        draw(out / f"tables/charts/{name}.json", tmp_path, read_style(tmp_path / "journal.mplstyle"))
        with Image.open(tmp_path / f"{name}.png") as image:
            assert image.width == 350
        texts = [
            text.get("style") for text in ElementTree.parse(tmp_path / f"{name}.svg").iterfind(".//{*}text")
        ]
        assert all("DejaVu Serif" in text for text in texts)
        assert any("font-size: 6px" in text for text in texts)
        assert not any("font-size: 8px" in text for text in texts)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("font.sise: 7", "font.sise"),
        ("font.size: big", "font.size"),
        ("font.size = 7", "Missing colon"),
        ("font.family: No Such Font", "No Such Font"),
        ("font.sans-serif: No Such Font", "Failed to find"),
        ("figure.figsize: 89, 60", "inches"),
        ("savefig.format: gif", "one of png"),
    ],
)
def test_mistakes_in_a_style_file(tmp_path, text, words):
    (tmp_path / "journal.mplstyle").write_text(text)
    with pytest.raises(InputError, match=f"journal.mplstyle: .*{words}"):
        read_style(tmp_path / "journal.mplstyle")


def test_a_claim_can_pool_some_values_of_a_sweep(tmp_path):
    spec = """\
name: pooled
seeds: 4
agent: {kind: dqn}
env: {kind: ring}
conditions: {a: {}, b: {agent: {epsilon: 0.5}}}
sweep: {agent.latent_size: [1, 2, 6]}
phases: [{name: A, episodes: 1}]
analyses: [{kind: final_score}]
claims:
  - {panel: 1, claim: a, tests: [{analysis: final_score, measure: score, of: b, minus: a, expect: above,
      mean_over: {agent.latent_size: [1, 2]}}]}
"""
    (path := tmp_path / "spec.yaml").write_text(spec)
    pd.DataFrame(
        {"condition": variant.condition, **variant.point, "seed": seed, "phase": "A", "episode": 0, "step": 1}
        | {
            "score": 0.1
            + (variant.condition == "b") * (variant.phases[0].agent.latent_size / 10 + seed / 100)
        }
        for variant, seed in load_experiment(path).runs()
    ).to_csv(tmp_path / "log.csv")
    (tmp_path / "diverged.csv").write_text("condition\n")
    analyse_stage(load_experiment(path), tmp_path)
    claim = table(tmp_path, "claims").iloc[0]
    assert (claim["value"], claim["seeds"], claim["verdict"]) == (0.165, 4, "reproduced")
    assert claim["test"] == "mean score (final_score) of b minus a at agent.latent_size=1 & 2, above 0"

    path.write_text(spec.replace("[1, 2]", "[1, 3]"))
    with pytest.raises(InputError, match="no value `3`"):
        load_experiment(path)
