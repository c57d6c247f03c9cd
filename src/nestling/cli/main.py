"""The `nestling` command. Each subcommand is a module with `main(arguments) -> exit code`."""

import importlib
import multiprocessing
import os
import signal
import sys
import traceback

from nestling.cli.lazy_imports import import_lazily
from nestling.errors import NestlingError, unknown
from nestling.garbage import rarely_collected
from nestling.tracking.host import our_mlflow_settings

COMMANDS = {
    "explore": "one HTML page on a table, with no tuning",
    "ui": "open the MLflow UI on the jobs",
    "compare": "a leaderboard with intervals and paired tests",
    "report": "one HTML file to send to a co-author",
    "register": "add the best job's model to the registry",
    "predict": "apply a registered model to a file",
    "validate": "score a registered model on an outside cohort",
    "recalibrate": "fit a model's risks to another cohort, as a new version",
    "export": "a model card, an equation, a nomogram and a calculator",
    "studies": "copy a job's studies to an Optuna storage",
    "prune": "remove old trial runs and free their space",
}


@rarely_collected()
def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Idle BLAS threads spin, and the cores are the workers'.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    import_lazily()
    code = exit_code(sys.argv[1:])
    # Everything is written and closed, and unloading the libraries would take half a second.
    # Only a launcher's workers need the usual exit.
    (sys.exit if multiprocessing.active_children() else os._exit)(code)


def exit_code(arguments: list[str]) -> int:
    debug = "--debug" in arguments
    try:
        with our_mlflow_settings():
            code = run([each for each in arguments if each != "--debug"], debug)
        sys.stdout.flush()
    except KeyboardInterrupt:
        print("Stopped.", file=sys.stderr)
        return 130
    except BrokenPipeError:
        return 141
    except (NestlingError, OSError) as error:
        if debug:
            traceback.print_exception(error.__cause__ or error)
        print(f"Error: {error}", file=sys.stderr)
        return 2
    return code


def run(arguments: list[str], debug: bool = False) -> int:
    first = arguments[0] if arguments else "="
    if first in COMMANDS:
        return importlib.import_module(f"nestling.cli.{first}").main(arguments[1:])
    if first in ("-sc", "--shell-completion"):
        from nestling.cli.completion import complete

        print(complete("".join(arguments[1:2]), COMMANDS))
        return 0
    if first == "help" or {"-h", "--help"} & set(arguments):
        from nestling.cli.help import help_text

        print(help_text(COMMANDS))
        return 0
    if first == "--version":
        from importlib.metadata import version

        print(f"nestling {version('nestling')}")
        return 0
    if "=" not in first and not first.startswith(("-", "~")):
        raise unknown("command", first, COMMANDS)
    return importlib.import_module("nestling.cli.sweep").main(arguments, debug)
