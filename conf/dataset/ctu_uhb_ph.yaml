# The umbilical pH of the same births, as a number (task=regression)
defaults: [ctu_uhb, _self_]
positive: null
