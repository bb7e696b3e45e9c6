import asyncio
import socket

import pytest
from hypothesis import given
from hypothesis import strategies as st

from farm_actors.cluster.channels import Channel, ChannelServer


def with_server(scenario):
    async def run():
        return await asyncio.wait_for(scenario(ChannelServer("127.0.0.1")), 30)

    return asyncio.run(run())


async def echo(invited):
    channel = await invited
    while (message := await channel.receive()) is not None:
        channel.send(message[::-1])


@given(st.lists(st.tuples(st.binary(max_size=9), st.sampled_from([1, 7, 30_000])), max_size=5))
def test_messages_of_any_size_arrive_whole_and_in_order(parts):
    messages = [pattern * times for pattern, times in parts]

    def ask_all(invitation):
        channel = Channel(invitation)
        answers = [channel.ask(message) for message in messages]
        channel.close()
        return answers

    async def scenario(server):
        invitation, invited = server.invite()
        return (await asyncio.gather(asyncio.to_thread(ask_all, invitation), echo(invited)))[0]

    assert with_server(scenario) == [message[::-1] for message in messages]


@pytest.mark.parametrize("case", ["made up", "used", "withdrawn"])
def test_only_an_open_invitation_lets_anyone_in(case):
    async def scenario(server):
        invitation, invited = server.invite()
        if case == "made up":
            invitation = invitation._replace(secret=bytes(32))
        elif case == "used":
            first = Channel(invitation)
            await invited
            first.close()
        else:
            invited.cancel()
        with pytest.raises(ConnectionError):
            await asyncio.to_thread(lambda: Channel(invitation).ask(b"road"))
        return invited.done()

    assert with_server(scenario) == (case != "made up")


def test_answer_to_an_interrupted_call_is_not_taken_for_the_next(monkeypatch):
    def ask_twice(invitation):
        channel = Channel(invitation)
        with monkeypatch.context() as patch, pytest.raises(TimeoutError):
            patch.setattr(channel, "receive", lambda: (_ for _ in ()).throw(TimeoutError))
            channel.ask(b"first")
        answer = channel.ask(b"second")
        channel.close()
        return answer

    async def scenario(server):
        invitation, invited = server.invite()
        return (await asyncio.gather(asyncio.to_thread(ask_twice, invitation), echo(invited)))[0]

    assert with_server(scenario) == b"dnoces"


def test_half_a_message_is_never_delivered():
    async def scenario(server):
        invitation, invited = server.invite()
        with socket.create_connection(invitation[:2]) as sender:
            sender.sendall(invitation.secret + (10).to_bytes(8, "little") + b"half")
        return await (await invited).receive()

    assert with_server(scenario) is None
