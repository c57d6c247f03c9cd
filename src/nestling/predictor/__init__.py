"""The fitted model, and the guard that stands before it.

This package is saved inside every model, with the rules for reading cells, so that the model loads
where Nestling is not installed. It may import only what `saved.CODE` lists.
"""
