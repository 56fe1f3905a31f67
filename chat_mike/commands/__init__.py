"""The subcommands of `mike` that talk about documents."""
