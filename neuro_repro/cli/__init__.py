"""The `neuro-repro` command. It only directs: workers do the computing, and only they load torch."""

import sys

import loky
import typer

from neuro_repro.cli import accumulation, agents, experiments, manifold, published
from neuro_repro.errors import InputError
from neuro_repro.pipeline import plan, publish

app = typer.Typer(
    help="Train deep RL agents from a YAML spec, and analyse them as a neuroscientist would.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

COMMANDS = {
    "Experiments": (experiments.examples, experiments.check, experiments.run, experiments.schema),
    "Agents and recordings": (
        agents.evaluate,
        agents.record,
        agents.compare,
        manifold.manifold,
        accumulation.accumulation,
        agents.export,
    ),
    "The pipeline": (published.verify, plan.track),
}
for panel, commands in COMMANDS.items():
    for command in commands:
        app.command(rich_help_panel=panel)(command)
# The pipeline's own steps.
for step in (
    plan.plan,
    plan.smoke,
    plan.assemble,
    publish.publish,
    publish.publish_agent,
    publish.gather_agents,
    publish.gather_claims,
    published.accept_hashes,
):
    app.command(hidden=True)(step)


def main() -> None:
    try:
        app()
    except InputError as error:
        typer.echo(error, err=True)
        sys.exit(2)
    except (OSError, loky.BrokenProcessPool) as error:
        typer.echo(f"Stopped: {error}\nFinished work is kept; the same command resumes.", err=True)
        sys.exit(1)
