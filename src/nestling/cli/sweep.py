"""Run one job or a sweep."""

import sys
from contextlib import closing

import yaml

from nestling.cli.common import say
from nestling.config.compose import compose_jobs
from nestling.config.overrides import split_pairs
from nestling.errors import unknown

FLAGS = ("-m", "--multirun", "--cfg")


def main(arguments: list[str]) -> int:
    flags = {each for each in arguments if each.startswith("-")}
    for flag in flags - set(FLAGS):
        raise unknown("option", flag.partition("=")[0], FLAGS)
    # Hydra's own spelling is `--cfg job`.
    words = [
        each for each in arguments if each not in flags and (each != "job" or "--cfg" not in flags)
    ]
    pairs = split_pairs(words)
    jobs = compose_jobs(pairs, multirun=bool(flags - {"--cfg"}))
    if "--cfg" in flags:
        settings = [job.method.model_dump(mode="json") for job in jobs]
        print(yaml.safe_dump_all(settings, sort_keys=False, allow_unicode=True), end="")
        return 0

    from nestling.cli import sweep_output
    from nestling.cli.progress import Display
    from nestling.sweep.driver import KEPT, Sweep
    from nestling.sweep.prepare import prepare

    requests = prepare(jobs)
    sweep_output.introduce(requests)
    outcomes = []
    try:
        if pairs.get("hydra/launcher", "basic") != "basic":
            from nestling.cli.launcher import launch

            outcomes = launch(requests, pairs)
        else:
            display = Display(len(requests))
            with closing(display), closing(Sweep(requests).run(display.show)) as ended:
                for outcome in ended:
                    display.announce(outcome)
                    outcomes.append(outcome.brief())
    except KeyboardInterrupt:
        is_tracked = jobs[0].execution.tracking.enabled
        print(f"\nStopped. {KEPT * is_tracked}", file=sys.stderr)
        return 130
    say()
    sweep_output.conclude(sorted(outcomes, key=lambda outcome: requests.index(outcome.request)))
    return int(any(outcome.error for outcome in outcomes))
