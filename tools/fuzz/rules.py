"""Rules, with or without a grid."""

from cellsim import RuleError
from cellsim.life.grid import join_rule, split_rule

SEEDS = [
    b"B3/S23:T30+5,20",
    b"23/36History:K10*+1,8",
    b"B2-a3ij_S12k:S9",
    b"g4b2s345h",
    b"B2/S34/C4V:C4,3",
    b"MAPARYXfg==/3",
    b"MAPARYXfhZofugWaH7oaIDogA",
    b"Day & Night",
    b"R5,C0,M1,S34..58,B34..45,NM",
]


def check(data: bytes) -> None:
    try:
        rule, grid = split_rule(data.decode(errors="replace"))
    except RuleError:
        return
    again, grid_again = split_rule(join_rule(rule, grid))
    assert (again._table, again.states, grid_again) == (rule._table, rule.states, grid)
    assert str(again) == str(rule)
