"""All that is particular to MIOpen: its workloads as text, its log, databases and models."""
