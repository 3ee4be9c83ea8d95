"""Records today's code in dvc.lock as the source of the results. Use it through `make relock`.

`dvc commit` would do, but it fails when outputs are missing, as they are in a new clone.
"""

from dvc.repo import Repo, lock_repo

with Repo() as repo, lock_repo(repo):
    for stage in repo.stage.load_file("dvc.yaml"):
        stage.save(allow_missing=True, run_cache=False)
        stage.dump(update_pipeline=False)
