"""Records today's code in dvc.lock as the source of the results. Use it through `make relock`.

`dvc commit` would do, but it fails when outputs are missing, as they are in a new clone.
"""

from dvc.repo import Repo, lock_repo

with Repo() as repo, lock_repo(repo):
    stages = repo.stage.load_file("dvc.yaml")
    for stage in stages:
        stage.save(allow_missing=True, run_cache=False)
    stages[0].dvcfile.dump_stages(stages, update_pipeline=False)  # One by one, this takes minutes.
