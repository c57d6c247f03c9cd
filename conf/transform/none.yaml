# No transformer of your own
_target_: null
