"""XML that knows its lines and what has been read of it, so that the rest can be refused."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lxml import etree

from farm.core.errors import InputError
from farm.core.text import read_text

MAX_BYTES = 20 * 2**20


class Node:
    """An element. Asking for a child or an attribute counts it as read."""

    def __init__(self, element: Any, file: Path) -> None:
        self.element, self.file, self.tag = element, file, etree.QName(element).localname
        self._attributes = {name: text for name, text in element.attrib.items() if not name.startswith("{")}
        self._children = [Node(child, file) for child in element.iterchildren(etree.Element)]
        self._read: set[str | Node] = set()
        self._is_ignored = False

    @classmethod
    def parse(cls, file: Path, root: str) -> "Node":
        """A file's root element, which must be the given one."""
        if file.exists() and not file.is_file():
            raise InputError(f"{file}: This is not a file.")
        text = read_text(file, MAX_BYTES)
        parser = etree.XMLParser(
            encoding="utf-8", resolve_entities=False, remove_comments=True, remove_pis=True
        )
        # Blank lines before the declaration go behind it, so that the others keep their numbers.
        blank = text[: len(text) - len(text.lstrip())].count("\n")
        try:
            element = etree.fromstring(text.lstrip().replace(">", ">" + "\n" * blank, 1).encode(), parser)
        except etree.XMLSyntaxError as error:
            raise InputError(f"{file}, line {error.lineno}: This is not valid XML.") from None
        if element.getroottree().docinfo.doctype:
            raise InputError(f"{file}: The XML has a DOCTYPE, which {root} has no use for.")
        if (node := cls(element, file)).tag.lower() != root.lower():
            raise node.error(f"This is not {root}.")
        return node

    def error(self, cause: str) -> InputError:
        """An error at this element."""
        return InputError(f"{self.file}, line {self.element.sourceline}: <{self.tag:.60}>: {cause}")

    def refusal(self, what: str = "This element") -> InputError:
        """The error for what is valid, but beyond the farm."""
        return self.error(f"{what} is outside the part of the standard that the farm drives.")

    def text(self, name: str, default: str | None = None) -> str:
        """An attribute as written. Without a default it is required."""
        self._read.add(name)
        if (text := self._attributes.get(name, default)) is None:
            raise self.error(f"The attribute '{name}' is missing.")
        return text

    def has(self, name: str) -> bool:
        """Whether an attribute is there."""
        return name in self._attributes

    def all(self, path: str = "*") -> list["Node"]:
        """The elements at a path such as `Init/Actions`. `*` stands for any tag."""
        tag, _, rest = path.partition("/")
        found = [child for child in self._children if tag in ("*", child.tag)]
        self._read.update(found)
        return [node for child in found for node in child.all(rest)] if rest else found

    def find(self, path: str) -> "Node | None":
        """The element at a path, if there is one."""
        found = self.all(path)
        if len(found) > 1:
            raise found[1].refusal("A second element here")
        return found[0] if found else None

    def one(self, path: str = "*") -> "Node":
        """The element at a path. Where another stands in its place, that is refused."""
        node = self
        for tag in path.split("/"):
            if (child := node.find(tag)) is None:
                unread = [other for other in node._children if other not in node._read]
                raise unread[0].refusal() if len(unread) == 1 else node.error(f"<{tag}> is missing.")
            node = child
        return node

    def ignore(self, *names: str) -> None:
        """Count attributes, and elements with all in them, as read: they have no bearing on a drive."""
        self._read.update(names)
        for child in self._children:
            if child.tag in names:
                child._is_ignored = True

    def require_all_read(self) -> None:
        """Refuse the first element or attribute that nobody has asked for."""
        if refusal := next(self._unread(), None):
            raise refusal

    def _unread(self) -> Iterator[InputError]:
        for name in self._attributes.keys() - self._read - {"name"}:
            yield self.refusal(f"The attribute '{name:.60}'")
        for child in self._children:
            is_empty_list = child.tag == "ParameterDeclarations" and not child._children
            if not (child._is_ignored or is_empty_list):
                yield from child._unread() if child in self._read else [child.refusal()]
