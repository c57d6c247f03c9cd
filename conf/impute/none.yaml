# Leave the gaps to a model that takes them
_target_: null
