"""What the targets for pattern files share."""

import warnings

from cellsim import LimitError, PatternError
from cellsim.life import formats
from cellsim.life.formats import rle
from cellsim.life.pattern import Pattern, coords

# With the real limit, the fuzzer would spend its time filling gigabytes.
coords.MOST_CELLS = rle.MOST_CELLS = 20_000
warnings.simplefilter("ignore", UserWarning)


def check_reader(data: bytes, format_name: str) -> None:
    """Bytes give a pattern or one of our errors, and whatever was read survives a round trip."""
    try:
        pattern = Pattern.parse(data)
    except (PatternError, LimitError) as error:
        assert formats.NO_FILE in str(error), error
        return
    options = {"states": pattern.states, "rule": pattern.rule, "grid": pattern.grid}
    assert pattern == Pattern.from_coords(pattern.coords, **options)

    if format_name in ("plaintext", "life106") and pattern.states.max(initial=0) > 1:
        return
    if format_name == "plaintext":
        if max(pattern.shape) > 2000:
            return
        pattern = Pattern.from_array(
            pattern.to_array(), name=pattern.name, comments=pattern.comments
        )
    text = formats.write(pattern, format_name)
    again = Pattern.parse(text.encode())
    assert again == pattern
    assert formats.write(again, format_name) == text
