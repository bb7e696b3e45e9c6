"""The flags that the commands of the Java track share."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

if TYPE_CHECKING:
    from farm.java.campaign import Assessing

_JAVA = "Java"

Maven = Annotated[
    list[str] | None,
    Option(
        metavar="G:A:V", help="A library from Maven, with all it needs. Repeatable.", rich_help_panel=_JAVA
    ),
]
Classpath = Annotated[
    list[str] | None,
    Option(metavar="PATH", help="A jar or a folder of classes. Repeatable.", rich_help_panel=_JAVA),
]
Java = Annotated[
    int | None, Option(metavar="N", min=8, help="The JDK to run tests on, such as 8.", rich_help_panel=_JAVA)
]


def libraries(maven: list[str] | None, classpath: list[str] | None) -> "Assessing":
    """`--maven` and `--classpath`. As for `java`, entries may be joined, and `lib/*` means its jars."""
    from farm.engine.campaign.checking import checked
    from farm.engine.campaign.paths import relative_to
    from farm.java.campaign import Assessing

    given = [Path(entry) for joined in classpath or [] for entry in joined.split(os.pathsep) if entry]
    entries = [
        str(entry)
        for path in given
        for entry in (sorted(path.parent.glob("*.jar")) if path.name == "*" else []) or [path]
    ]
    values = {"maven": maven or [], "classpath": entries}
    return checked(Assessing, values, "The command line").with_paths(relative_to(Path.cwd()))
