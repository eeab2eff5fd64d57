"""The arguments that choose an island's settings, for every command that needs them."""

import argparse
from pathlib import Path

from cellsim._support.checks import suggestion
from cellsim._support.values import within
from cellsim.errors import ConfigError
from cellsim.island.config import IslandConfig, preset_names
from cellsim.island.config.toml import parse_value


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "settings",
        nargs="?",
        metavar="FILE|PRESET",
        help=f"a TOML settings file, or one of {', '.join(preset_names())}",
    )
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="change one setting, such as species.wolf.litter=4; may be given again",
    )


def split_assignment(option: str, text: str) -> tuple[str, str]:
    """Return the key of KEY=VALUE, and the text of its value."""
    key, equals, value = text.partition("=")
    if not equals or not key.strip():
        raise ConfigError(f"{option} {text}: write KEY=VALUE, such as species.wolf.litter=4")
    return key.strip(), value


def _source(name: str) -> IslandConfig:
    path = Path(name)
    if name in preset_names() and not path.is_file():
        return IslandConfig.preset(name)
    if not path.exists():
        presets = preset_names()
        files = [str(file) for file in path.parent.glob("*.toml")]
        hint = suggestion(name, [*presets, *files]) or f"; the presets are {', '.join(presets)}"
        raise ConfigError(f"{name}: no such settings file or preset{hint}")
    return IslandConfig.load(name)


def config_from(args: argparse.Namespace, default: IslandConfig | None = None) -> IslandConfig:
    """Return the config that the arguments of `add_arguments` describe."""
    config = (default or IslandConfig()) if args.settings is None else _source(args.settings)
    changes = (split_assignment("--set", text) for text in args.set)
    values = {key: parse_value(value) for key, value in changes}
    with within("--set: "):
        return config.updated(values)
