"""Training, scoring and comparing knowledge-grounded conversation models."""
