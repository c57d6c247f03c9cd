# Keep every column
_target_: null
