"""What both simulators need: checks, safe files, memory, threads, signals and a lock."""
