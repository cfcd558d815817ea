"""Workloads that run in a process of their own: those of the first release, and those that need chosen cores."""
