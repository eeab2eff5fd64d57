"""The names of common objects. Those that the catalogue has are spelt as it spells them."""

from cellsim.life.rule import Rule, family_of

_NAMES = {
    "xs4_33": "block",
    "xs4_252": "tub",
    "xs5_253": "boat",
    "xs6_696": "beehive",
    "xs6_356": "ship",
    "xs6_25a4": "barge",
    "xs6_39c": "aircraft carrier",
    "xs6_bd": "snake",
    "xs7_2596": "loaf",
    "xs7_25ac": "long boat",
    "xs7_178c": "eater",
    "xs7_3lo": "long snake",
    "xs8_6996": "pond",
    "xs8_69ic": "mango",
    "xs8_25ak8": "long barge",
    "xs8_35ac": "long ship",
    "xs8_178k8": "tub with tail",
    "xs8_3pm": "shillelagh",
    "xs8_312ko": "canoe",
    "xs8_32qk": "hook with tail",
    "xs9_31ego": "integral sign",
    "xs9_4aar": "hat",
    "xs9_25ako": "very long boat",
    "xs9_178ko": "trans-boat with tail",
    "xs9_178kc": "cis-boat with tail",
    "xs10_g8o652z01": "boat-tie",
    "xs10_35ako": "very long ship",
    "xs10_32qr": "block on table",
    "xs11_g8o652z11": "boat-ship-tie",
    "xs12_g8o653z11": "ship-tie",
    "xs12_raar": "table on table",
    "xs14_g88m952z121": "half-bakery",
    "xs14_69bqic": "paperclip",
    "xs14_g88b96z123": "big S",
    "xs16_g88m996z1221": "bipond",
    "xs18_rhe0ehr": "dead spark coil",
    "xp2_7": "blinker",
    "xp2_7e": "toad",
    "xp2_318c": "beacon",
    "xp2_2a54": "clock",
    "xp2_31ago": "bipole",
    "xp2_rhewehr": "spark coil",
    "xp3_co9nas0san9oczgoldlo0oldlogz1047210127401": "pulsar",
    "xp4_37bkic": "mold",
    "xp6_ccb7w66z066": "unix",
    "xp8_gk2gb3z11": "figure eight",
    "xp15_4r4z4r4": "pentadecathlon",
    "xp30_w33z8kqrqk8zzzw33": "cis-queen bee shuttle",
    "xp30_w33z8kqrqk8zzzx33": "trans-queen bee shuttle",
    "xq4_153": "glider",
    "xq4_6frc": "lwss",
    "xq4_27dee6": "mwss",
    "xq4_27deee6": "hwss",
    "xq12_fh1i0i1hfzw8sms8zxfjf": "Schick engine",
    "xq48_07z8ca7zy1e531": "bomber",
    "yl30_1_5_74055a5f5e513fd2e62fb8d6117d3f03": "gosper-gun",
    "yl144_1_16_afb5f3db909e60548f086e22ee3353ac": "block-laying switch engine",
    "yl384_1_59_7aeb1999980c43b4945fb7fcdb023326": "glider-producing switch engine",
}
_SQUARE_SYMMETRIES = 8


def common_name(apgcode: str | None, rule: Rule) -> str | None:
    """Return an object's name. On another lattice, or with more states, a code means otherwise."""
    family = family_of(rule)
    is_like_life = family.range == 1 and len(family.symmetries) == _SQUARE_SYMMETRIES
    return _NAMES.get(apgcode or "") if is_like_life and family.states == 2 else None
