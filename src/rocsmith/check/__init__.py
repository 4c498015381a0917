"""The commands that check a subject: audit, smoke, run, precompile and bisect."""
