"""An outcome that is the time to an event, which follow-up may end before."""
