"""The `mike` command: `cli` reads the `flags`, and only then imports the subcommand's module, which brings torch."""
