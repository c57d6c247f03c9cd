"""The classes that settings name, and the objects that Python gives, to objects that run."""
