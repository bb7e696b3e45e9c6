"""The `farm` command: its sub-commands, and how errors become exit statuses."""

import gc
import io
import os
import sys
from importlib import import_module
from keyword import iskeyword
from typing import Any

import typer
from typer.core import TyperGroup

from farm.core.errors import FarmError, InputError

# Each command is the function, or Typer app, of its name in the module of its name.
_GROUPS = {
    "Run a campaign": ("run", "resume", "merge", "reproduce"),
    "Try tests and generators": ("validate", "simulate", "generators", "check"),
    "Read and exchange results": ("report", "show", "import", "export"),
    "Test an agent, and study its failures": ("compare", "estimate", "minimize", "verify", "rescore"),
    "Share a farm, or host a competition": (
        "serve",
        "token",
        "competition",
        "submit",
        "logs",
        "cancel",
        "fetch",
    ),
    "Watch and operate": ("status", "pause", "continue", "drain", "monitoring"),
    "Set up machines and simulators": ("node", "doctor", "calibrate"),
    "Select and order tests": ("prioritize", "select", "evaluate", "tool"),
    "Judge Java unit tests": ("assess",),
}
COMMANDS = {name: heading for heading, names in _GROUPS.items() for name in names}


class _Commands(TyperGroup):
    """Imports a command's module only when the command is asked for."""

    def list_commands(self, ctx: Any) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name not in COMMANDS:
            return None
        name, heading = f"{cmd_name}_" if iskeyword(cmd_name) else cmd_name, COMMANDS[cmd_name]
        target = getattr(import_module(f"farm.cli.{name}"), name)
        holder = typer.Typer(add_completion=False)
        if isinstance(target, typer.Typer):
            holder.add_typer(target, name=cmd_name, rich_help_panel=heading)
        else:
            holder.command(cmd_name, rich_help_panel=heading)(target)
        return typer.main.get_group(holder).commands[cmd_name]


app = typer.Typer(cls=_Commands, add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"sdc-farm {version('sdc-farm')}")
        raise typer.Exit


@app.callback()
def _farm(
    version: bool = typer.Option(False, "--version", callback=_print_version, help="Print the version."),
) -> None:
    """Test self-driving cars on generated roads and scenarios, on a laptop or a Ray cluster."""


def main() -> None:
    """Run the command line. Exit status: 0 done, 1 broke, 2 bad input, 3 a gate failed."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A user's names may have letters that the console's code page lacks.
        sys.stdout.reconfigure(errors="backslashreplace")
    # Most of a short command is imports, which by default keep setting off the search for cycles.
    gc.set_threshold(50_000)
    try:
        app(prog_name="farm")
    except BrokenPipeError:
        # The reader, such as `head`, has had enough; keep the flush at exit from complaining too.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (FarmError, OSError) as error:
        print(f"farm: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
    finally:
        gc.freeze()  # Or Python searches all the libraries' objects for cycles as it exits, which is slow.
