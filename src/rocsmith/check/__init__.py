"""Subjects, and the commands that check them: audit, smoke, run, reproductions and bisect."""
