"""A notebook's workers live on, and must remember no result."""

import json

from support import SHORT_CORRIDOR, SMALL_A2C

import neuro_repro


def test_a_second_run_into_a_folder_gets_its_own_manifold(tmp_path):
    manifold = {
        "kind": "manifold",
        "steps": 2000,
        "dims": [3],
        "trees": 1,
        "landmarks": 30,
        "tsne_points": 100,
    }
    spec = {
        "name": "a",
        "seeds": 1,
        "env": SHORT_CORRIDOR,
        "agent": SMALL_A2C,
        "phases": [{"name": "a", "steps": 256}],
    }
    (tmp_path / "spec.yaml").write_text(json.dumps(spec | {"analyses": [manifold | {"controls": False}]}))
    found = []
    for rate in (1e-5, 1e-2):
        experiment = neuro_repro.load_spec(tmp_path / "spec.yaml", set={"agent.learning_rate": rate})
        found.append(
            neuro_repro.run(experiment, tmp_path / "out", jobs=1).measures("manifold")["position_r"][0]
        )
    assert abs(found[0] - found[1]) > 0
