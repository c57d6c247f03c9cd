"""Turn Hydra overrides into frozen, validated settings."""
