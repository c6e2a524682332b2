"""Helper processes: their caps, their turns and the memory budget."""

import asyncio
import os
import signal
from contextlib import AsyncExitStack

import psutil
import pytest

from swarmsift.errors import InvalidInput, TooLarge
from swarmsift.service.files import file_of
from swarmsift.service.helpers.admission import Admission
from swarmsift.service.helpers.pool import Helpers
from swarmsift.service.helpers.tasks import Task
from swarmsift.settings import Settings
from tests.support import tasks
from tests.support.servers import PATIENCE_S, until
from tests.support.tasks import MB

pytestmark = pytest.mark.xdist_group("helpers")


@pytest.fixture
def helpers(tmp_path):
    return lambda **settings: Helpers(Settings(data_dir=tmp_path, cores=2, **settings))


def run(pool, function, *arguments, owner="ann", expected_bytes=0):
    return asyncio.wait_for(pool.run(Task(owner, function, arguments), expected_bytes), PATIENCE_S)


@pytest.mark.parametrize(
    "task, settings, named",
    [
        (tasks.hoard, {"request_memory_bytes": 300 * MB}, "SWARMSIFT_REQUEST_MEMORY_BYTES"),
        (tasks.forever, {"request_time_limit_s": 2}, "SWARMSIFT_REQUEST_TIME_LIMIT_S"),
    ],
)
def test_a_task_past_a_cap_is_killed_and_the_next_one_runs(helpers, task, settings, named):
    pool = helpers(**settings)
    first = asyncio.run(run(pool, tasks.pid))
    assert asyncio.run(run(pool, tasks.pid)) == first != os.getpid()
    with pytest.raises(TooLarge, match=named):
        asyncio.run(run(pool, task))
    until(lambda: not psutil.pid_exists(first))
    assert asyncio.run(run(pool, tasks.pid)) != first


@pytest.mark.parametrize("number, code", [(signal.SIGKILL, "too_large"), (signal.SIGBUS, "unreadable_file")])
def test_a_crash_is_a_refusal(helpers, number, code):
    with pytest.raises(InvalidInput) as refusal:
        asyncio.run(run(helpers(), tasks.die, number))
    assert refusal.value.code == code


def test_no_cap_interrupts_a_write(helpers):
    assert asyncio.run(run(helpers(request_time_limit_s=2), tasks.slow_write, 2.5)) == "written"


@pytest.mark.parametrize("size", [10, 3 * MB])
def test_files_travel_both_ways(helpers, size):
    content = os.urandom(size)
    with asyncio.run(run(helpers(), tasks.reversed_file, file_of([content]))) as answer:
        assert answer.read() == content[::-1]


def test_a_task_that_outgrows_what_is_free_waits_and_runs_again(helpers, tmp_path):
    pool, release = helpers(request_memory_bytes=1000 * MB), tmp_path / "release"
    first, second = tmp_path / "first", tmp_path / "second"

    async def scenario():
        holding = asyncio.create_task(run(pool, tasks.hold_until, 1, first, release, expected_bytes=900 * MB))
        await asyncio.to_thread(until, first.exists)
        idle = await run(pool, tasks.pid, owner="bob")
        growing = asyncio.create_task(run(pool, tasks.hold_until, 200 * MB, second, release, owner="bob"))
        await asyncio.to_thread(until, lambda: not psutil.pid_exists(idle))
        assert await run(pool, tasks.pid, owner="bob")
        assert second.read_text() == "x"
        release.touch()
        return await asyncio.gather(holding, growing)

    assert asyncio.run(scenario()) == [1, 200 * MB]
    assert second.read_text() == "xx"


def admitted(requests):
    """Which of the (owner, megabytes) get their turn while none ends."""

    async def scenario():
        admission = Admission(budget=1000 * MB, cores=4)
        async with AsyncExitStack() as turns:
            asked = [
                asyncio.create_task(turns.enter_async_context(admission.turn(owner, size * MB)))
                for owner, size in requests
            ]
            await asyncio.sleep(0)
            answers = [task.done() for task in asked]
            for task in asked:
                task.cancel()
            return answers

    return asyncio.run(scenario())


def test_one_owner_leaves_a_place_of_each_size():
    assert admitted([("ann", 1)] * 6 + [("bob", 1)]) == [True] * 4 + [False] * 2 + [True]
    assert admitted([("ann", 200)] * 3 + [("bob", 200), ("ann", 1)]) == [True, True, False, True, True]


def test_large_tasks_wait_for_the_budget_in_order_and_small_ones_pass():
    assert admitted([("ann", 600), ("bob", 600), ("cy", 200), ("cy", 1)]) == [True, False, False, True]
