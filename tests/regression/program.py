"""A competition's server as a program, which shares no code with ours."""

import inspect

from tests.regression import servers

_MAIN = """
import struct, sys, time

def sharpest_right_turn(test):
    import numpy as np
    points, at = [], 2 + test[1]
    while at < len(test):
        point, at = test[at + 2 : at + 2 + test[at + 1]], at + 2 + test[at + 1]
        x, y = struct.unpack("<xfxf", point[-10:])
        points.append(x + 1j * y)
    steps = np.diff(points)
    return np.angle(steps[1:] / steps[:-1]).min()

def prioritize(tests, context):
    tests = sorted(tests, key=lambda test: {order})
    return (field(1, test[2 : 2 + test[1]]) for test in tests)

print("serving", flush=True)
handlers = {{
    "Initialize": grpc.stream_unary_rpc_method_handler(lambda *_: bytes([0x08, 1])),
    "Prioritize": grpc.stream_stream_rpc_method_handler(prioritize),
}}
service = grpc.method_handlers_generic_handler("CompetitionTool", handlers)
server = grpc.server(ThreadPoolExecutor(2), [service])
server.add_insecure_port("127.0.0.1:" + sys.argv[sys.argv.index("-p") + 1])
server.start()
server.wait_for_termination()
"""
BEST, WORST, BY_ID = "sharpest_right_turn(test)", "-sharpest_right_turn(test)", "test"


def program(order=BEST, first=""):
    """The source of a prioritiser. `first` runs before it serves."""
    return f"{first}\n{inspect.getsource(servers)}{_MAIN.format(order=order)}"
