"""The commands that check a subject: audit/, smoke, run, precompile and bisect; and doctor.

Each opens its subject with `examining`. `workloads` and `running` have the rest that they share.
"""
