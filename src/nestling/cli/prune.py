"""Free the space of the trials of old or deleted jobs. Jobs, studies and models stay."""

import time

from nestling.cli.common import Parser, say


def main(arguments: list[str]) -> int:
    parser = Parser("prune", __doc__)
    parser.add_argument("--older-than", type=float, default=30, metavar="DAYS", help="default: 30")
    options = parser.read(arguments)

    from nestling.tracking.prune import prune
    from nestling.tracking.store import open_store

    with open_store(options.uri) as store:
        file = store.location.file
        before = file.stat().st_size if file else 0
        removed, is_shrunk = prune(store, time.time() - options.older_than * 86400)
    ended = f"ended over {options.older_than:g} days ago"
    say(f"Removed {removed:,} trial runs of jobs that were deleted, or {ended}.")
    if not is_shrunk:
        say("The disk had no room to shrink the database, but new runs will reuse the space.")
    elif file:
        say(f"{file}: {before / 1e6:.1f} MB, now {file.stat().st_size / 1e6:.1f} MB.")
    return 0
