"""The `wavesweep` command and its subcommands."""
