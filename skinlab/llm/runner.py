"""Many calls at once, with a timeout, retries, and a spending cap."""

import json
import math
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future, wait
from dataclasses import replace
from queue import SimpleQueue
from threading import Event, Thread
from typing import Any

import tenacity

from skinlab.llm.faults import Fault, Stop, TryAgain, as_fault
from skinlab.llm.prompt import Prompt
from skinlab.llm.replies import Reply
from skinlab.llm.settings import ModelSettings

Provider = Callable[[Prompt], "Reply | str | Mapping[str, Any]"]

LONGEST_WAIT = 600
DOWN_AFTER = 20  # items in a row that used up their attempts
BACKOFF = tenacity.wait_exponential_jitter(initial=0.5, max=30, jitter=0.25)


class Runner:
    """One pass over some prompts. Threads are daemons, so a call that hangs never holds up Ctrl-C or the exit."""

    def __init__(self, provider: Provider, settings: ModelSettings, cost: Callable[[Reply], float]) -> None:
        self.provider, self.settings, self.cost = provider, settings, cost
        self.stopped: Stop | None = None
        self._halt = Event()
        self._resume_at = 0.0

    def stop(self, why: Stop) -> None:
        """Start no more calls. Those in flight still arrive."""
        self.stopped = self.stopped or why
        self._halt.set()

    def run(self, prompts: Mapping[str, Prompt], arrived: Callable[[str, Reply], None], *, likely: float = 0) -> None:
        """Hand each reply to `arrived`, on this thread. `likely` is a call's estimated cost, for the cap."""
        waiting, done = list(prompts)[::-1], SimpleQueue[tuple[str, Reply | BaseException]]()
        cap = math.inf if self.settings.max_cost is None else self.settings.max_cost
        # Under a cap the first call goes alone, and each call in flight is reckoned at the dearest so far.
        flying, room, spent, down = 0, self.settings.concurrency if cap == math.inf else 1, 0.0, 0
        dearest = likely = 0 if math.isnan(likely) else likely
        try:
            while True:
                while waiting and flying < room and not self.stopped and spent + (flying + 1) * dearest <= cap:
                    key, flying = waiting.pop(), flying + 1
                    Thread(target=self._work, args=(key, prompts[key], done), daemon=True).start()
                if not flying:
                    break
                (key, result), flying = done.get(), flying - 1
                if isinstance(result, Reply):
                    charge = likely if result.cost is None else result.cost
                    spent, dearest, room, down = spent + charge, max(dearest, charge), self.settings.concurrency, 0
                    arrived(key, result)
                elif not isinstance(result, Fault):
                    raise result
                elif not isinstance(result, Stop):
                    arrived(key, Reply(problem=str(result)))
                    if (down := down + isinstance(result, TryAgain)) == DOWN_AFTER:
                        self.stop(Stop(f"The server seems to be down: {DOWN_AFTER} items in a row failed. ({result})"))
        finally:
            self._halt.set()
        if waiting:
            self.stop(Stop(f"The next call could pass the spending cap of ${cap:g}."))

    def _work(self, key: str, prompt: Prompt, done: "SimpleQueue[tuple[str, Reply | BaseException]]") -> None:
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(TryAgain),
            stop=tenacity.stop_after_attempt(self.settings.attempts),
            wait=BACKOFF,
            sleep=self._sleep,
            reraise=True,
        )
        try:
            done.put((key, retrying(self._attempt, prompt)))
        except BaseException as error:
            if isinstance(error, Stop):
                self.stop(error)
            done.put((key, error))

    def _sleep(self, seconds: float) -> None:
        if self._halt.wait(max(seconds, 0)):
            raise Stop("Stopped.")

    def _attempt(self, prompt: Prompt) -> Reply:
        # A server that asks for a pause means all calls, not only the one that it refused.
        while (pause := self._resume_at - time.monotonic()) > 0:
            self._sleep(pause)
        call: Future[Reply] = Future()
        Thread(target=self._call, args=(prompt, call), daemon=True).start()
        if not wait([call], self.settings.timeout).done:
            raise TryAgain(f"No reply within {self.settings.timeout:g} s.")
        if isinstance(fault := call.exception(), TryAgain):
            if fault.wait > LONGEST_WAIT:
                raise Stop(f"The server asks for a pause of {fault.wait / 60:,.0f} minutes. ({fault})")
            self._resume_at = max(self._resume_at, time.monotonic() + fault.wait)
        return call.result()

    def _call(self, prompt: Prompt, call: "Future[Reply]") -> None:
        try:
            start = time.perf_counter()
            given = self.provider(prompt)
            latency = round(1000 * (time.perf_counter() - start), 1)
            if not isinstance(given, Reply):
                given = Reply(given if isinstance(given, str) else json.dumps(given))
            reply = replace(given, text=(given.text or "").encode(errors="replace").decode(), latency_ms=latency)
            cost = self.cost(reply) if reply.cost is None else reply.cost
            call.set_result(replace(reply, cost=None if math.isnan(cost) else cost))
        except BaseException as error:
            call.set_exception(as_fault(error) if isinstance(error, Exception) else error)
