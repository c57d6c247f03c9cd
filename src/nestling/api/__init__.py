"""Nestling from Python. `nestling/__init__.py` lists the public names."""
