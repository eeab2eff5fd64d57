"""An apgcode on its own, perhaps with a rule as in Catagolue's addresses: `xq4_153/b3s23`."""

from cellsim.life import _upward
from cellsim.life.formats.header import Header
from cellsim.life.formats.source import Source
from cellsim.life.pattern import Pattern


def read(text: str, source: Source) -> Pattern:
    header, place = Header(text, source), len(text) - len(text.lstrip())
    code, _, rule_text = text.strip().partition("/")
    header.set_rule(rule_text, place)
    rule = header.rule_and_grid()[0] if rule_text or not source.stand_in else source.stand_in
    with header.placing(place):
        return _upward.from_apgcode(code, rule)
