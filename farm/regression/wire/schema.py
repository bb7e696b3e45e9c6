"""The messages of `competition.proto`.

It is compiled on import, since generated code is tied to a range of protobuf releases, and would register its
names in protobuf's default pool, where the competitions' own stubs have the same ones.
"""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from google.protobuf import descriptor_pb2, message_factory
from grpc_tools import protoc

from farm.regression.case import Case

SERVICE = "CompetitionTool"


def _message_classes() -> dict[str, Any]:
    with TemporaryDirectory() as folder:
        compiled = Path(folder, "descriptors")
        protoc.main(["protoc", f"-I{Path(__file__).parent}", f"-o{compiled}", "competition.proto"])
        return message_factory.GetMessages(
            descriptor_pb2.FileDescriptorSet.FromString(compiled.read_bytes()).file
        )


_CLASSES = _message_classes()
Empty = _CLASSES["Empty"]
NameReply = _CLASSES["NameReply"]
SDCTestCase = _CLASSES["SDCTestCase"]
Oracle = _CLASSES["Oracle"]
InitializationReply = _CLASSES["InitializationReply"]
SelectionReply = _CLASSES["SelectionReply"]
PrioritizationReply = _CLASSES["PrioritizationReply"]


def encode(case: Case) -> Any:
    """The case as an `SDCTestCase`, which carries neither outcome nor duration."""
    message = SDCTestCase(testId=case.id)
    for number, (x, y) in enumerate(case.points.tolist()):
        message.roadPoints.add(sequenceNumber=number, x=x, y=y)
    return message


def decode(message: Any, failed: bool | None = None) -> Case:
    """The inverse of `encode`. Points go by their sequence numbers, and by arrival where those are equal."""
    rows = np.array([(point.sequenceNumber, point.x, point.y) for point in message.roadPoints]).reshape(-1, 3)
    return Case(message.testId, rows[np.argsort(rows[:, 0], kind="stable"), 1:], failed)
