"""The `explore` page."""
