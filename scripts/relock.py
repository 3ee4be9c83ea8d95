"""Records today's code in dvc.lock as the source of the results. Use it through `make relock`.

`dvc commit` would do, but it fails when outputs are missing, as they are in a new clone.
"""

import sys
from pathlib import Path

from dvc.repo import Repo, lock_repo

from neuro_repro.pipeline.plan import plan

with Repo() as repo, lock_repo(repo):
    stages = repo.stage.load_file("dvc.yaml")
    changed = []
    for stage in (stage for stage in stages if stage.name.startswith("plan@")):
        plan(*map(Path, stage.cmd.split()[-2:]))
        from_spec = [out for out in stage.outs if not out.def_path.endswith("-code.json")]
        changed += [out.def_path for out in from_spec if out.get_hash().value != out.hash_info.value]
    if changed:
        sys.exit(
            f"The results were made with other settings than these, so run `dvc repro`: {', '.join(changed)}"
        )
    for stage in stages:
        stage.save(allow_missing=True, run_cache=False)
    stages[0].dvcfile.dump_stages(stages, update_pipeline=False)  # One by one, this takes minutes.
