"""`farm token`."""

import json
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from farm.cli import options as flag

if TYPE_CHECKING:
    from farm.operations.service.people import People

token = typer.Typer(no_args_is_help=True, help="Give authors and operators a standing farm's tokens.")

Name = Annotated[str, typer.Argument(metavar="NAME", help="The person or team.")]


class RoleChoice(StrEnum):
    author = "author"
    operator = "operator"


@token.command()
def add(
    name: Name,
    role: Annotated[RoleChoice, typer.Option(help="An author sees only their own jobs.")] = RoleChoice.author,
    budget: Annotated[
        str | None, typer.Option(help="The most that all their jobs may have, such as 100h.")
    ] = None,
    jobs: Annotated[int | None, typer.Option(min=0, help="The most unfinished jobs at a time.")] = None,
    state: flag.State = None,
) -> None:
    """Print a new token. Only its digest is kept, so it can't be shown again."""
    from farm.operations.service.people import Person

    print(
        _people(state).add(
            Person(name, "operator" if role is RoleChoice.operator else "author", budget, jobs)
        )
    )


@token.command("list")
def list_(state: flag.State = None, as_json: flag.JsonLines = False) -> None:
    """Show who has a token, with their role and quota."""
    for person in _people(state).all():
        quota = [person["budget"], None if person["jobs"] is None else f"{person['jobs']} at a time"]
        words = [person["name"], person["role"], *quota, person["revoked_at"] and "revoked"]
        print(json.dumps(person) if as_json else "  ".join(filter(None, words)))


@token.command()
def revoke(name: Name, state: flag.State = None) -> None:
    """Refuse a token from now on, also on a farm that is running. Its jobs go on."""
    _people(state).revoke(name)


def _people(state: flag.State) -> "People":
    from farm.operations.service.database import Database
    from farm.operations.service.people import People

    return People(Database(state))
