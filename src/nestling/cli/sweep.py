"""Run one job or a sweep."""

import argparse
import sys
from contextlib import closing

from nestling.cli.common import Parser, say
from nestling.config.overrides import split_pairs
from nestling.config.search_path import CONFIG_DIR, CONFIG_NAME
from nestling.errors import NestlingError, unknown

PARTS = ("job", "hydra", "all")
OPTIONS = ("--multirun", "--cfg", "--resolve", "--package", CONFIG_DIR, CONFIG_NAME, "--debug")


def main(arguments: list[str], debug: bool = False) -> int:
    options = _read(arguments)
    pairs = {CONFIG_DIR: options.config_dir, CONFIG_NAME: options.config_name}
    pairs = {key: value for key, value in pairs.items() if value} | split_pairs(options.overrides)
    if options.cfg:
        from nestling.config.showing import config_text

        print(
            config_text(pairs, options.multirun, options.cfg, options.resolve, options.package),
            end="",
        )
        return 0

    from nestling.workflows.early_check import check_typed_columns

    check_typed_columns(pairs)

    from nestling.cli import sweep_output
    from nestling.cli.progress import Display
    from nestling.sweep.driver import KEPT
    from nestling.sweep.prepare import prepare
    from nestling.workflows.run import run, settings_of

    requests = prepare(settings_of(pairs, options.multirun))
    sweep_output.introduce(requests)
    try:
        with closing(Display(len(requests))) as display:
            outcomes = run(requests, display.show, display.announce, may_fork=True)
    except KeyboardInterrupt:
        is_tracked = requests[0].settings.execution.tracking.enabled
        print(f"\nStopped. {KEPT}" if is_tracked else "\nStopped.", file=sys.stderr)
        return 130
    say()
    sweep_output.conclude(outcomes)
    sweep_output.show_failures(outcomes, debug)
    return int(any(outcome.error for outcome in outcomes))


def _read(arguments: list[str]) -> argparse.Namespace:
    parser = Parser("", None, store=False)
    parser.add_argument("overrides", nargs="*")
    parser.add_argument("-m", "--multirun", action="store_true")
    parser.add_argument("-c", "--cfg", choices=PARTS)
    parser.add_argument("--resolve", action="store_true")
    parser.add_argument("-p", "--package")
    parser.add_argument("-cd", CONFIG_DIR)
    parser.add_argument("-cn", CONFIG_NAME)
    # Alone, --cfg means the job's config, and must not take the override that follows it.
    words = [
        "--cfg=job" if word in ("-c", "--cfg") and after not in PARTS else word
        for word, after in zip(arguments, [*arguments[1:], ""], strict=False)
    ]
    options, others = parser.parse_known_intermixed_args(words)
    for word in others:
        raise unknown("option", word.partition("=")[0], OPTIONS)
    if (options.resolve or options.package) and not options.cfg:
        raise NestlingError("--resolve and --package go with --cfg.")
    return options
