"""One module for each group of commands, with a list of them called `COMMANDS`.

Every module is imported for `--help`, so each imports heavy libraries inside its commands.
"""
