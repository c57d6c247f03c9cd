"""What is fitted: the steps, then a model of some family."""
