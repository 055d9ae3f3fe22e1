"""Stop as Ctrl-C does, whoever asks: every `finally` runs, so nothing of ours is left behind."""

import math
import signal
import time
from typing import Self

_ECHO_SECONDS = 2  # `timeout` signals its child and then its group


class Stop:
    def __init__(self) -> None:
        self.signal: int | None = None  # the first that came
        self._last = -math.inf

    def __enter__(self) -> Self:
        wanted = signal.SIGINT, signal.SIGTERM, signal.SIGHUP
        heeded = (each for each in wanted if signal.getsignal(each) != signal.SIG_IGN)  # nohup
        self._earlier = {each: signal.signal(each, self._raise) for each in heeded}
        return self

    def __exit__(self, *_: object) -> None:
        for each, handler in self._earlier.items():
            signal.signal(each, handler or signal.SIG_DFL)

    def _raise(self, number: int, _: object) -> None:
        self.signal = self.signal or number
        if time.monotonic() - self._last > _ECHO_SECONDS:
            self._last = time.monotonic()
            raise KeyboardInterrupt
