"""Random YAML documents to read, and random values to write as YAML."""

import random
import re

VOCABULARY = """
a web1 yes No ON off y n true False null Null None ~ 0 -0 7 +7 -12 0644 00 08 0o17 0x1F
-0x1f 0b101 1_000 0_7 _1 1. .5 1.10 -1.5 1e3 1.0e+3 1.5E-3 1_0.5 .inf -.Inf .nan 22:22 1:2:3 01:30
1:60 1:30.5 2020-01-02 2020-1-2 2001-12-14t21:59:43Z 1.2.3 10.0.0.0/8 salt://a/b a:b a,b a#b -a ?a
:a é 日本 😀 it's = << 18446744073709551616 ... --- % @ * & ! | > - ? : , [ ] { } # ' " \\
"""
WORDS = VOCABULARY.split()
GAPS = [" ", " ", " ", "  ", "\n", "\n\n", "\t", ": ", " #", "", "\xa0"]
ODD_CHARACTERS = "\0\x07\x1b\r\x7f\x85\u2028\ufeff"
ESCAPES = ["\\" + escape for escape in [*'nt"\\0_/Neq', "x41", "u00e9", "U0001F600"]]
TAGS = ["!!str", "!!str", "!!int", "!!float", "!!bool", "!!null", "!!binary", "!", "!unknown"]
PLAIN = [word for word in WORDS if word[0].isalnum() or word[1:2].isalnum()]
# Known to differ: integers of more than 128 bits, and a `?` with no key at the end of a flow list.
KNOWN_DIFFERENCES = re.compile(r"\d{39}|\?\s*\]")


def text(chance: random.Random) -> str:
    words = chance.choices(WORDS, k=chance.choice([1, 1, 1, 2, 3, 30]))
    gaps = chance.choice([[" "], [" "], GAPS, [*GAPS, *ODD_CHARACTERS]])
    joined = "".join(word + chance.choice(gaps) for word in words[1:]) + words[0]
    return chance.choice([joined] * 8 + ["", joined + "\n", " " + joined])


def scalar_literal(chance: random.Random) -> str:
    others = ["none", "true", "false", "0", "-7", "2.5", "1e17", "1e-7", "10 ** 20", "()"]
    if chance.random() < 0.25:
        return chance.choice(others)
    return ascii(text(chance)) + ("|to_bytes" if chance.random() < 0.03 else "")


def literal(chance: random.Random, depth: int, names: list[str]) -> str:
    kind = chance.random()
    if kind < 0.1 and names:
        return chance.choice(names)
    if kind < 0.35 or depth == 0:
        return scalar_literal(chance)
    items = [literal(chance, depth - 1, names) for _ in range(chance.choice([0, 1, 2, 2, 3, 5]))]
    if kind < 0.65:
        return f"[{', '.join(items)}]"
    pairs = [(scalar_literal(chance), item) for item in items]
    if kind < 0.7:
        return "odict([" + ", ".join(f"({key}, {item})" for key, item in pairs) + "])"
    return "{" + ", ".join(f"{key}: {item}" for key, item in pairs) + " }"


def dumping_template(chance: random.Random) -> str:
    shared = literal(chance, 1, [])
    value = literal(chance, chance.randint(1, 3), ["shared"])
    prints = "{{ v|yaml }}\n{{ v|yaml(false) }}\n{{ v|yaml(none) }}\n{{ v }}\n{{ v|yaml_squote }}"
    return f"{{% set shared = {shared} %}}{{% set v = {value} %}}{prints}"


class Writer:
    """Writes one document, which is nearly always well formed."""

    def __init__(self, chance: random.Random) -> None:
        self.chance = chance
        self.anchors: list[str] = []
        self.names = iter(range(1_000_000))

    def scalar(self, margin: str) -> str:
        chance, kind = self.chance, self.chance.random()
        if kind < 0.65:
            return chance.choice(PLAIN)
        if kind < 0.68:
            return f"{chance.choice(TAGS)} {chance.choice([*PLAIN, 'aGk=', 'aGk'])}"
        if kind < 0.7:
            return chance.choice([*WORDS, ""])
        gap = chance.choice([" ", "  ", f"\n{margin} ", f"\n\n{margin} "])
        if kind < 0.8:
            return gap.join(chance.choices(PLAIN, k=2))
        if kind < 0.9:
            return "'" + gap.join(chance.choices(WORDS, k=2)).replace("'", "''") + "'"
        return '"' + gap.join(chance.choices(PLAIN + ESCAPES, k=2)) + '"'

    def block_scalar(self, margin: str) -> str:
        chance = self.chance
        header = chance.choice("|>") + chance.choice(["", "", "-", "+", "1", "-2", " # note"])
        lines = chance.choices(["one", "two  words ", "", "  deeper", "# kept", "\ttab"], k=3)
        return "\n".join([header, f"{margin}  first", *(f"{margin}  {line}" for line in lines)])

    def flow(self, margin: str, depth: int) -> str:
        chance, kind = self.chance, self.chance.random()
        if kind < 0.05 and self.anchors:
            return f"*{chance.choice(self.anchors)} "
        if kind < 0.6 or depth == 0:
            return self.scalar(margin)
        comma = chance.choice([", ", ", ", ",", f",\n{margin} "])
        items = [self.flow(margin, depth - 1) for _ in range(chance.randint(0, 3))]
        if kind < 0.8:
            return f"[{comma.join(items)}]"
        return "{" + comma.join(f"{chance.choice(PLAIN)}: {item}" for item in items) + "}"

    def entry(self, margin: str, depth: int) -> str:
        chance, kind = self.chance, self.chance.random()
        if kind < 0.15 and self.anchors:
            first, second = chance.choices(self.anchors, k=2)
            return f"{margin}<<: " + chance.choice([f"*{first}", f"[*{first}, *{second}]"])
        key = chance.choice(PLAIN)
        if kind > 0.97:
            return f"{margin}? {key}\n{margin}:{self.node(margin, depth)}"
        return f"{margin}{key}:{self.node(margin, depth)}"

    def node(self, margin: str, depth: int) -> str:
        """What follows a colon or a dash."""
        chance, kind = self.chance, self.chance.random()
        if kind < 0.1:
            return " " + self.block_scalar(margin)
        if kind < 0.5 or depth == 0:
            return " " + self.flow(margin, 2) + chance.choice(["", "", "", " ", " # note", "\n"])
        inner, count = margin + " " * chance.choice([1, 2, 2, 4]), chance.randint(1, 3)
        if kind < 0.7:
            inner = chance.choice([inner, margin])
            return "".join(f"\n{inner}-{self.node(inner, depth - 1)}" for _ in range(count))
        entries = "".join(f"\n{self.entry(inner, depth - 1)}" for _ in range(count))
        if kind < 0.85:
            return entries
        self.anchors.append(f"a{next(self.names)}")
        return f" &{self.anchors[-1]}{entries}"


def document(chance: random.Random) -> str:
    writer = Writer(chance)
    entries = [writer.entry("", chance.randint(0, 2)) for _ in range(chance.randint(1, 3))]
    start = chance.choice([""] * 9 + ["---\n", "# note\n", "%YAML 1.1\n---\n", "\ufeff"])
    end = chance.choice(["\n"] * 9 + ["", "\n...\n", "\n\n", "\n---\n"])
    whole = start + "\n".join(entries) + end
    if chance.random() < 0.1:
        at = chance.randrange(len(whole))
        whole = whole[:at] + chance.choice([*GAPS, *WORDS, *ODD_CHARACTERS]) + whole[at + 1 :]
    if KNOWN_DIFFERENCES.search(whole):
        return document(chance)
    return whole.replace("\n", "\r\n") if chance.random() < 0.05 else whole
