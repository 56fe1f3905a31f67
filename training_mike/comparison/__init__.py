"""The commands that set systems side by side: `mike compare`, `mike sheet` and `mike tally`."""
