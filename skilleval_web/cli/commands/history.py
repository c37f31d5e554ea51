"""Commands that read earlier runs."""

from typer import Typer

from skilleval_web.cli.boot import boot
from skilleval_web.cli.flags import SkillPath

commands = Typer()


@commands.command()
def diff(skill: SkillPath) -> None:
    """Show what changed since the skill's run before."""
    boot(create=False)
    from skilleval_web.cli.changes import show_changes

    show_changes(skill)
