"""Runs any judge on Ray workers. Everything but `send` stays in the calling process."""

import asyncio
import os
import socket
import time
from collections.abc import Sequence
from typing import Any

from jevjudge.core.errors import UsageError, import_extra
from jevjudge.core.judgment import Judgment
from jevjudge.core.request import Request
from jevjudge.core.spec import JudgeSpec
from jevjudge.judges.base import Action, Call, Failure, Judge, Reply
from jevjudge.judges.registry import build_judge

_WAIT_FOR_A_WORKER_SECONDS = 300
_POLL_SECONDS = 0.02


class _Worker:
    """A Ray actor. It builds each judge once, so a model loads once."""

    def __init__(self) -> None:
        self._judges: dict[int, Judge] = {}

    async def ready(self) -> None:
        """Returns once Ray has found the actor a place."""

    async def send(
        self, number: int, spec: JudgeSpec, identity: str, calls: Sequence[Call]
    ) -> Sequence[Reply | Failure]:
        if number not in self._judges:
            try:
                judge = build_judge(spec)
                judge.check([calls[0].request])
                if judge.identity != identity:
                    raise UsageError(f"It has {judge.identity}, where this process has {identity}")
            except UsageError as error:
                return [
                    Failure(Action.STOP, "a Ray worker is not set up like this process", str(error))
                ] * len(calls)
            self._judges[number] = judge
        return await self._judges[number].send(calls)


def _running_cluster(address: str) -> str:
    """An address with which Ray can only join a cluster. Given others, such as `local`, it starts one."""
    source = ""
    if address == "auto":
        address = os.environ.get("RAY_ADDRESS") or "auto"
        source = f"RAY_ADDRESS is {address}; "
    if address == "auto" or address.startswith("ray://"):
        return address
    host, _, port = address.rpartition(":")
    if not host or "/" in host or not port.isdigit():
        raise ValueError(
            f"{source}jevjudge only joins a running cluster. Start one with `ray start --head`, "
            "and give its head as HOST:PORT or ray://HOST:PORT"
        )
    # Ray would retry a wrong address for many minutes.
    socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()
    return address


class RayWorkers:
    """One worker for each GPU of a cluster or, if it has none, for each node. A lost worker is replaced."""

    def __init__(self, address: str) -> None:
        self._ray = ray = import_extra("ray", "ray", "--ray")
        self._connected_here = not ray.is_initialized()
        try:
            if self._connected_here:
                ray.init(address=_running_cluster(address), log_to_driver=False, logging_level="ERROR")
        except (OSError, ValueError) as error:
            raise UsageError(f"--ray {address}: {error}") from None
        nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        gpus = [
            {"num_gpus": 1, "num_cpus": n.get("CPU", 0) // n["GPU"]}
            for n in nodes
            for _ in range(int(n.get("GPU", 0)))
        ]
        self._shapes = gpus or [{"num_cpus": node["CPU"]} for node in nodes if node.get("CPU")]
        if not self._shapes:
            raise UsageError(f"--ray {address}: the cluster has no CPU or GPU")
        self._actor_class = ray.remote(_Worker)
        self._shape_of: dict[Any, dict[str, float]] = {}
        self._load: dict[Any, int] = {}
        """Sends in flight on each worker that is ready."""
        self._starting: set[asyncio.Task[None]] = set()
        self._hosted = 0

    def host(self, judge: Judge) -> Judge:
        self._hosted += 1
        return _RayJudge(judge, self, self._hosted, len(self._shapes))

    async def send(self, number: int, judge: Judge, calls: Sequence[Call]) -> Sequence[Reply | Failure]:
        for shape in self._shapes if not self._shape_of else ():
            self._start(shape)
        gives_up = time.monotonic() + _WAIT_FOR_A_WORKER_SECONDS
        while not (free := [actor for actor, load in self._load.items() if load < judge.concurrency]):
            if not self._load and time.monotonic() > gives_up:
                return [Failure(Action.STOP, "no Ray worker could be started")] * len(calls)
            await asyncio.sleep(_POLL_SECONDS)
        actor = min(free, key=self._load.__getitem__)
        self._load[actor] += 1
        try:
            return await actor.send.remote(number, judge.spec, judge.identity, calls)
        except self._ray.exceptions.RayActorError:
            if self._load.pop(actor, None) is not None:
                self._ray.kill(actor)
                self._start(self._shape_of[actor])
            return [Failure(Action.RETRY, "Ray worker lost", maybe_billed=True)] * len(calls)
        finally:
            if actor in self._load:
                self._load[actor] -= 1

    def _start(self, shape: dict[str, float]) -> None:
        actor = self._actor_class.options(
            **shape, scheduling_strategy="SPREAD", max_concurrency=10_000
        ).remote()
        self._shape_of[actor] = shape

        async def join() -> None:
            try:
                await actor.ready.remote()
                self._load[actor] = 0
            except self._ray.exceptions.RayActorError:
                await asyncio.sleep(1)
                self._start(shape)

        task = asyncio.create_task(join())
        self._starting.add(task)
        task.add_done_callback(self._starting.discard)

    def close(self) -> None:
        for task in self._starting:
            task.cancel()
        for actor in self._shape_of:
            self._ray.kill(actor)
        if self._connected_here:
            self._ray.shutdown()


class _RayJudge(Judge):
    """Has the wrapped judge's identity, so both find the same replies in the ledger."""

    def __init__(self, judge: Judge, workers: RayWorkers, number: int, size: int) -> None:
        super().__init__(judge.spec)
        self._judge, self._workers, self._number = judge, workers, number
        self.batch_size, self.timeout, self.stored = judge.batch_size, judge.timeout, judge.stored
        self.concurrency = judge.concurrency * size

    @property
    def identity(self) -> str:
        return self._judge.identity

    def encode(self, request: Request) -> bytes:
        return self._judge.encode(request)

    def decode(self, request: Request, reply: bytes) -> list[Judgment]:
        return self._judge.decode(request, reply)

    def worst_cost(self, call: Call) -> float | None:
        return self._judge.worst_cost(call)

    async def send(self, calls: Sequence[Call]) -> Sequence[Reply | Failure]:
        return await self._workers.send(self._number, self._judge, calls)
