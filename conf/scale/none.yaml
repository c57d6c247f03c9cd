# Keep the file's units
_target_: null
