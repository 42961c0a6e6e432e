import os
import select
import sys
import time

import pytest

from experiments.core import forking

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks"),
    pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork"),
]


@pytest.fixture
def copies(monkeypatch):
    monkeypatch.setattr(forking, "spare_cores", lambda: 2)


def test_a_users_own_process_is_never_forked():
    assert set(forking.parallel_map(lambda _: os.getpid(), range(5))) == {os.getpid()}


@pytest.mark.parametrize("count", [0, 1, 300])
def test_outcomes_come_in_the_order_of_the_items(copies, count):
    assert forking.parallel_map(lambda number: number**2, range(count)) == [number**2 for number in range(count)]


@pytest.mark.parametrize("copies_die", [False, True])
def test_copies_share_the_work_and_what_they_lose_is_done_again(copies, copies_die):
    original, (taken, tell) = os.getpid(), os.pipe()
    waits = [lambda: os.read(taken, 1)]

    def process(_):
        if os.getpid() != original:
            os.write(tell, b".")
            return os._exit(1) if copies_die else "copy"
        if waits:
            waits.pop()()  # until a copy has taken an item
        return "original"

    outcomes = forking.parallel_map(process, range(6))
    assert len(outcomes) == 6
    assert ("copy" in outcomes) != copies_die


def test_an_error_is_raised_in_the_original(copies):
    with pytest.raises(ZeroDivisionError):
        forking.parallel_map(lambda number: 1 / number, [3, 2, 1, 0])


def test_the_work_is_done_even_if_no_copy_can_be_made(copies, monkeypatch):
    def refuse():
        raise BlockingIOError

    monkeypatch.setattr(os, "fork", refuse)
    assert forking.parallel_map(str, [1, 2, 3]) == ["1", "2", "3"]


def test_a_copy_dies_with_its_original():
    reader, writer = os.pipe()

    def start_a_copy_and_wait(pipe):
        with forking.forked(lambda _: (pipe.send("started"), time.sleep(60))):
            time.sleep(60)

    with forking.forked(start_a_copy_and_wait) as pipe:
        os.close(writer)
        pipe.recv()
    assert select.select([reader], [], [], 30)[0], "a process still holds the other end"
