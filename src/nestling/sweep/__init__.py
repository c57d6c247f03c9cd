"""Run each job's studies on workers, and send their records to the store."""
