"""What a stored sweep is, and how another differs from it."""

import hashlib
import json
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cellsim import __version__
from cellsim._support.checks import whole_number
from cellsim._support.values import shown, table
from cellsim.errors import CheckpointError
from cellsim.island.config import IslandConfig, settings
from cellsim.island.config.toml import parse_tables, write_tables
from cellsim.island.sweeps.fingerprint import Fingerprint
from cellsim.island.sweeps.grid import Grid, checked_grid, combinations, identity

FORMAT = "cellsim-sweep"
VERSION = 1
OLDEST_VERSION = 1
_PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"


def _config(toml: str) -> IslandConfig:
    return IslandConfig._of(settings.changed(settings.Settings(), parse_tables(toml.encode())))


def _flat(tables: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in tables.items():
        if isinstance(value, Mapping):
            yield from _flat(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _changed(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[str]:
    return [key for key in {**old, **new} if old.get(key) != new.get(key)]


def _check_version(fields: Any, file: Path) -> None:
    if not isinstance(fields, dict) or fields.get("format") != FORMAT:
        raise CheckpointError(f"{file} was not written by cellsim; choose another folder")
    if fields["version"] > VERSION:
        raise CheckpointError(
            f"{file} is too new: its format is version {fields['version']}, and this cellsim "
            f"reads up to {VERSION}; upgrade cellsim"
        )
    if fields["version"] < OLDEST_VERSION:
        raise CheckpointError(
            f"{file} is too old: its format is version {fields['version']}, and this cellsim "
            f"reads from {OLDEST_VERSION} on; run the sweep again in another folder"
        )


@dataclass(frozen=True)
class Manifest:
    """All that decides a sweep's runs. The number of replicates does not, so it may grow."""

    seed: int
    vary: Grid
    config: IslandConfig
    code: dict[str, str]
    code_parts: dict[str, str]
    python: str

    @classmethod
    def of(cls, seed: int, vary: Grid, config: IslandConfig, code: Fingerprint) -> "Manifest":
        # Through TOML, the config loses its classes, as a stored one has.
        toml = write_tables(settings.as_tables(config._settings) | {"tick_seconds": 0})
        return cls(seed, vary, _config(toml), code.whole, code.parts, _PYTHON)

    def text(self) -> str:
        fields = {
            "format": FORMAT,
            "version": VERSION,
            "cellsim": __version__,
            "python": self.python,
            "seed": self.seed if self.seed < 2**64 else hex(self.seed),
            "vary": self.vary,
            "code": self.code,
            "code_parts": self.code_parts,
            "settings": self.config.to_toml().split("\n"),
        }
        return json.dumps(fields, indent=1) + "\n"

    @classmethod
    def parse(cls, text: str, file: Path) -> tuple["Manifest", str]:
        """Return the manifest, and a digest of it that ignores how the JSON is laid out."""
        try:
            fields = json.loads(text)
            _check_version(fields, file)
            seed = fields["seed"]
            manifest = cls(
                whole_number("seed", int(seed, 16) if isinstance(seed, str) else seed),
                checked_grid(fields["vary"], 1),
                _config("\n".join(fields["settings"])),
                dict(table("code", fields["code"])),
                dict(table("code_parts", fields["code_parts"])),
                str(fields["python"]),
            )
        except CheckpointError:
            raise
        except (ValueError, TypeError, KeyError, RecursionError) as error:
            raise CheckpointError(
                f"{file} is damaged ({error}); restore it, or run the sweep in another folder"
            ) from None
        # The order of the varied keys numbers the combinations, so it counts.
        canonical = json.dumps([list(manifest.vary), fields], sort_keys=True)
        return manifest, hashlib.sha256(canonical.encode()).hexdigest()

    def difference(self, new: "Manifest", any_seed: bool) -> str | None:
        """Say how `new` differs from this stored sweep, if it does."""
        if not any_seed and new.seed != self.seed:
            return f"its seed is {shown(self.seed)}, not {shown(new.seed)}"
        if self.vary.keys() != new.vary.keys():
            stored, asked = (", ".join(sweep.vary) or "nothing" for sweep in (self, new))
            return f"it varies {stored}, not {asked}"
        for key, values in self.vary.items():
            if set(map(identity, values)) != set(map(identity, new.vary[key])):
                return f"its values of {key} are {shown(values)}, not {shown(new.vary[key])}"
        return self._other_settings(new) or self._other_code(new)

    def _other_settings(self, new: "Manifest") -> str | None:
        # The sweep overrides the config's own value of what it varies, so that is of no account.
        for values in combinations(self.vary):
            stored, asked = self.config.updated(values), new.config.updated(values)
            if stored != asked:
                was, now = (dict(_flat(settings.as_tables(c._settings))) for c in (stored, asked))
                for key in _changed(was, now):
                    return f"its {key} is {shown(was.get(key))}, not {shown(now.get(key))}"
                return "its species or plants are in another order"
            if self.config == new.config:
                break
        return None

    def _other_code(self, new: "Manifest") -> str | None:
        for name in _changed(self.code, new.code):
            if name not in self.code or name not in new.code:
                return f"it ran {'with' if name in self.code else 'without'} {name}"
            if self.python != new.python:
                return (
                    f"{name} ran on Python {self.python}, and cannot be compared on {new.python} "
                    "(SweepResults.load still reads the runs)"
                )
            both = self.code_parts.keys() & new.code_parts.keys()
            parts = [part for part in _changed(self.code_parts, new.code_parts) if part in both]
            return f"{name} has changed" + (f", in its use of {parts[0]}" if parts else "")
        return None
