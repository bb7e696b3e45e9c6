"""The script that the other Python runs: it builds one object, and answers calls of its methods."""

from __future__ import annotations

import importlib
import importlib.util
import os
import pickle
import sys
import traceback
from pathlib import Path
from typing import Any


def main() -> None:
    """Serve until the owner closes the pipe."""
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # Whatever a library prints or reads must stay off the pipes.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    _import_farm()
    from farm.core.interpreters import wire

    as_json = sys.argv[1:] == ["--json"]
    encode = wire.encode_json if as_json else wire.encode
    served, answer = None, wire.GREETING
    while True:
        answers.write(answer)
        answers.flush()
        try:
            request = wire.receive(requests)
        except EOFError:
            return
        try:
            name, arguments = pickle.loads(request)
            if served is None:
                module, _, factory = name.partition(":")
                served, value = getattr(importlib.import_module(module), factory)(*arguments), None
            else:
                member = getattr(served, name)
                value = member(*arguments) if callable(member) else member
            answer = encode((value, None))
        except (Exception, SystemExit) as error:
            answer = encode((None, _portable(error, as_json)))


def _import_farm() -> None:
    """Import the farm alone: on the import path, its folder would bring the libraries beside it."""
    here = Path(__file__).resolve().parent
    sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != here]
    spec: Any = importlib.util.spec_from_file_location("farm", here.parents[1] / "__init__.py")
    sys.modules["farm"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["farm"])


def _portable(error: BaseException, as_text: bool) -> Any:
    """One of the farm's own errors as it is, and any other as text."""
    if type(error).__module__ == "farm.core.errors" and not as_text:
        return type(error)(str(error))
    return type(error).__name__, str(error), traceback.format_exc()


if __name__ == "__main__":
    main()
