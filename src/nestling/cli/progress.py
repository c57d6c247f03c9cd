"""One display for the whole sweep: a live bar in a terminal, plain lines in a pipe."""

from collections import deque
from time import monotonic

from rich.console import Console
from rich.progress import BarColumn, TextColumn
from rich.progress import Progress as Bar

from nestling.cli.common import console
from nestling.sweep.driver import Outcome, Progress

LINE_SECONDS = 15
WARN_AFTER_SECONDS, LONG_SECONDS = 35, 3600


class Display:
    def __init__(self, n_jobs: int, output: Console = console) -> None:
        self._console = output
        self._n_jobs, self._n_ended = n_jobs, 0
        self._last_line = monotonic()
        self._history = deque([(self._last_line, 0)])
        self._warned = False
        # No refresh thread: the workers may be forked after this starts.
        self._bar = Bar(
            BarColumn(bar_width=20),
            TextColumn("{task.description}", markup=False),
            console=output,
            auto_refresh=False,
            transient=True,
            disable=not output.is_terminal,
        )
        self._task = self._bar.add_task("starting", total=None)
        self._bar.start()

    def show(self, progress: Progress) -> None:
        now = monotonic()
        left = self._seconds_left(now, progress)
        text = f"{self._n_ended}/{self._n_jobs} jobs, {progress.done:,}/{progress.total:,} trials"
        if progress.waiting:
            text += ", waiting for another command that runs the same job"
        elif progress.unsent:
            text += f", {progress.unsent:,} still being sent"
        if left and progress.computed > self._history[0][1]:
            text += f", about {duration(left)} left"
        self._bar.update(
            self._task,
            completed=progress.done,
            total=progress.total,
            description=text,
            refresh=True,
        )
        if not self._console.is_terminal and now - self._last_line > LINE_SECONDS:
            self._last_line = now
            self._say(text)
        is_settled = now - self._history[0][0] > WARN_AFTER_SECONDS
        if is_settled and left > LONG_SECONDS and not self._warned:
            self._warned = True
            self._say(
                f"At this pace the sweep needs about {duration(left)}. Lower n_trials or "
                "cv.repeats to shorten it. Ctrl-C keeps what is done.",
                "yellow",
            )

    def _seconds_left(self, now: float, progress: Progress) -> float:
        """At the recent pace, since models differ. Compiling at the start is left out."""
        history = self._history
        if progress.waiting or (
            progress.computed and not history[-1][1] and now - history[0][0] < 20
        ):
            history.clear()
        history.append((now, progress.computed))
        while len(history) > 2 and now - history[1][0] > WARN_AFTER_SECONDS:
            history.popleft()
        # Until a trial ends, those under way give a lower bound.
        ended = progress.computed - history[0][1] or progress.workers
        return (now - history[0][0]) * (progress.total - progress.done) / ended

    def announce(self, outcome: Outcome) -> None:
        self._n_ended += 1
        request, result = outcome.request, outcome.result
        ending = f"{result.method.metric} {result.estimate}" if result else "failed"
        if result and result.optimistic:
            ending += ", optimistic"
        if outcome.was_stored:
            ending += ", already in the store"
        self._last_line = monotonic()
        self._say(
            f"[{self._n_ended}/{self._n_jobs}] {request.dataset.name} {request.name}: {ending}",
            "dim",
        )

    def close(self) -> None:
        if self._console.is_terminal:
            self._bar.stop()

    def _say(self, text: str, style: str | None = None) -> None:
        self._console.print(text, style=style, soft_wrap=True)


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < LONG_SECONDS else f"{seconds / 3600:.1f} hours"
