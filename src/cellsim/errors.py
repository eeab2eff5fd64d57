"""The errors that cellsim raises for bad input."""

__all__ = [
    "BehaviourError",
    "CellsimError",
    "CheckpointError",
    "ConfigError",
    "LimitError",
    "PatternError",
    "RuleError",
]


class CellsimError(Exception):
    """The base of every error that cellsim raises on purpose."""


class RuleError(CellsimError, ValueError):
    """A rule is misspelt, or cannot run where it was given."""


class PatternError(CellsimError, ValueError):
    """A pattern file or an array of cells cannot be read, or does not fit."""


class ConfigError(CellsimError, ValueError):
    """A setting or an argument has a value that it may not have."""


class BehaviourError(ConfigError):
    """A species' method did or answered something that the model does not allow."""


class CheckpointError(CellsimError, ValueError):
    """A checkpoint or a sweep folder is damaged, too new, or not the one expected."""


class LimitError(CellsimError, ValueError):
    """The job is larger than memory or than a stated limit."""
