"""What would make a result wrong, found before any tuning."""
