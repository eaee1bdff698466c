"""The `judgeline` command, one module for each subcommand."""
