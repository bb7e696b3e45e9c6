"""What can be told about a tool without running it. Its libraries may exist only in its own environment."""

import ast
import json
import re
from pathlib import Path

from farm.core.errors import InputError, suggest
from farm.core.user_code.installed import installed_generator
from farm.core.user_code.reference import split_reference
from farm.core.user_code.sources import Definition, Sources, bindings, digest_of, module_file, own_nodes
from farm.driving.campaign.tool import Tool
from farm.engine.bundle import contents

# What the farm itself passes to an old-style class.
OLD_ARGUMENTS = frozenset({"executor", "map_size", "time_budget"})


def check_tool(tool: Tool) -> None:
    """Raise `InputError` for what would plainly keep a tool from starting. Doubtful cases pass."""
    if tool.python and not split_reference(tool.generator):
        raise InputError(
            f"`python` is for a generator in a file of its own; '{tool.generator}' is installed."
        )
    if tool.python and tool.pip:
        raise InputError("Give `python` or `pip`, not both: install the packages into that Python.")
    sources = Sources.of(tool.generator, tool.root)
    if sources is None:
        return
    try:
        found = sources.definitions(sources.layout.file, sources.name.partition(".")[0])
    except InputError:
        if tool.python:  # That Python may know syntax that ours doesn't.
            return
        raise
    if split_reference(tool.generator) and is_old_style(tool):
        contents(sources.layout.home)  # Each run copies it, so refuse one that is too large now.
    if not found:
        _refuse_missing(sources)
    elif len(found) == 1 and "." not in sources.name:
        _check_definition(tool, sources, found[0])


def is_old_style(tool: Tool) -> bool:
    """Whether the generator is a class written for the old competition pipeline."""
    sources = Sources.of(tool.generator, tool.root)
    if sources is None:
        return False
    try:
        nodes = [node for _, node in sources.definitions(sources.layout.file, sources.name)]
    except InputError:
        text = sources.layout.file.read_bytes()
        return bool(re.search(rb"^class\s+%b\b" % re.escape(sources.name.encode()), text, re.MULTILINE))
    if any(isinstance(node, ast.ClassDef | ast.FunctionDef) for node in nodes):
        return any(isinstance(node, ast.ClassDef) for node in nodes)
    return any(parts[0] == "code_pipeline" for file in sources.files() for _, parts in sources.imports(file))


def source_digest(tool: Tool) -> str:
    """A digest of the generator's file and the local modules that it imports, wherever they lie.

    A package may declare its generators' versions instead, in a `versions.json` beside their modules, so that
    an edit which changes no road doesn't keep a campaign from resuming.
    """
    sources = Sources.of(tool.generator, tool.root)
    if sources and split_reference(tool.generator):
        return sources.digest()
    point = installed_generator(tool.generator)
    if sources:
        file = sources.layout.file.with_name("versions.json")
        declared = json.loads(file.read_bytes()) if file.is_file() else {}
        return str(declared.get(point.name) or sources.digest())
    return digest_of([f"{point.value} {point.dist and point.dist.version}".encode()])


def tool_from_old_flags(module_path: str | Path | None, module_name: str, class_name: str) -> Tool:
    """The tool that the old pipeline's `--module-path`, `--module-name` and `--class-name` name."""
    given = Path(module_path or ".").expanduser().resolve()
    if not given.is_dir():
        raise InputError(f"--module-path {module_path}: no such folder.")
    parts = re.split(r"[./\\]", module_name.removesuffix(".py"))
    # The old pipeline also looked in its working folder.
    for root in (given, Path.cwd()):
        if file := module_file(root.joinpath(*parts)):
            return Tool.model_validate({"generator": f"{file}:{class_name}", "root": str(root)})
    raise InputError(f"--module-name {module_name}: there is no {given.joinpath(*parts)}.py.")


def _refuse_missing(sources: Sources) -> None:
    tree = sources.tree(sources.layout.file)
    names = dict(bindings(tree))
    is_dynamic = "__getattr__" in names or any(
        isinstance(node, ast.Global)
        or (isinstance(node, ast.Name) and node.id in ("globals", "locals", "vars", "exec", "setattr"))
        for node in ast.walk(tree)
    )
    if not is_dynamic:
        defined = [name for name, node in names.items() if isinstance(node, ast.FunctionDef | ast.ClassDef)]
        hint = f" {suggest(sources.name, defined)}" if defined else ""
        raise InputError(f"{sources.layout.file}: the file defines no '{sources.name}'.{hint}")


def _check_definition(tool: Tool, sources: Sources, definition: Definition) -> None:
    file, node = definition
    if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) or node.decorator_list:
        return
    place = f"{file}, line {node.lineno}: {node.name}" if split_reference(tool.generator) else tool.generator
    if isinstance(node, ast.AsyncFunctionDef):
        raise InputError(f"{place} is async; a generator is a plain function.")
    if isinstance(node, ast.FunctionDef):
        if any(isinstance(inner, ast.Yield | ast.YieldFrom) for inner in own_nodes(node)):
            raise InputError(f"{place} yields; a generator passes its roads to run.execute().")
        if not (node.args.posonlyargs or node.args.args or node.args.vararg):
            raise InputError(f"{place} must take the run as its first argument: def {node.name}(run).")
        _check_parameters(tool, place, node.args, frozenset())
        return
    members = dict(bindings(node))
    if "start" not in members and not node.bases:
        raise InputError(
            f"{place} has no start(). A generator is a function that takes the run, "
            "or a class for the old pipeline."
        )
    constructor = members.get("__init__")
    if isinstance(constructor, ast.FunctionDef) and not constructor.decorator_list:
        _check_parameters(tool, place, constructor.args, OLD_ARGUMENTS)


def _check_parameters(tool: Tool, place: str, arguments: ast.arguments, supplied: frozenset[str]) -> None:
    positional = [argument.arg for argument in arguments.posonlyargs + arguments.args]
    keywords = [argument.arg for argument in arguments.kwonlyargs]
    required = positional[1 : len(positional) - len(arguments.defaults)] + [
        name for name, default in zip(keywords, arguments.kw_defaults, strict=True) if default is None
    ]
    taken = set(positional[1:] + keywords) - supplied
    given = [*tool.params, *tool.grid]
    for name in given:
        if name not in taken and arguments.kwarg is None:
            hint = suggest(name, taken) if taken else "It takes none."
            raise InputError(f"{place} has no parameter '{name}'. {hint}")
    for name in required:
        if name not in given and name not in supplied:
            raise InputError(f"{place} needs the parameter '{name}'; give it under the tool's `params`.")
