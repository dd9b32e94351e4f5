"""Prints random cases, for `record.py` to complete and the crate's tests to replay.

    generate.py SEED COUNT > generated.txt

It needs the same Python as `record.py`, and keeps clear of the differences that the crate's documentation lists.
"""

import json
import random
import re
import sys
import warnings

from record import render

VARIABLES = {
    "n": 7,
    "s": "Hello, big-wide  World",
    "xs": [3, 1, 2],
    "ws": ["b", "A", "c", "a"],
    "d": {"k": 1, "j": [1, 2], "e": None},
    "ds": [{"k": 2, "t": "x"}, {"k": 1, "t": "Y"}, {"k": 2, "t": "y"}],
}
# Each rule's alternatives, between semicolons. `$rule` expands, and the first one ends recursion.
GRAMMAR = {
    "int": "$digit; $digit; n; -3; 255; 1000; true; ($int + $int); ($int - $int); ($int * $int);"
    "($int // $int); ($int % $int); $list|length; $any|int; $text.find($text); $text.count($text);"
    "$text.rfind($text, $int, $int); $int|abs; $text|wordcount; xs|sum; $int|round(-1)",
    "digit": "2; 0; 1; 3; 5; 9",
    "float": "2.5; 0.1; -0.5; 1e16; 1.5e-7; 1234.5678; 0.0; 100.0; ($number / $number);"
    "($float * $number); ($float // $number); ($number % $float); ($float ** $digit); $any|float;"
    "$float|round($digit); $number|round($digit, 'ceil'); $float|round(-1, 'floor')",
    "number": "$int; $float",
    "text": "'a'; ''; s; ' '; 'a b'; '12'; ' 1.5 '; 'é<ß>'; \"it's\"; 'x\\n\\n y\\r\\n'; ','; 'l';"
    "($any ~ $any); ($text + $text); ($text * $digit); ($text)[$int:$int]; ($text)[::$int];"
    "($text).$plain(); ($text).strip($text); ($text).replace($text, $text); $any|string;"
    "($text).center($int); ($text).zfill($int); ($text).join($list); $list|join($text);"
    "$any|$shaping; $text|indent($digit, $bool, $bool); $text|truncate($int, $bool, '.', $digit);"
    "$text|wordwrap($int, $bool); $any|replace($any, $any, $int); $number|filesizeformat($bool);"
    "('%$flags$width$precision$conversion' % ($scalar,)); ('%s-%r' % $any);"
    "'{:$align$sign$width$grouping$precision$kind}'.format($scalar)",
    "plain": "upper; lower; title; capitalize; swapcase; strip; lstrip; rstrip; expandtabs",
    "shaping": "upper; lower; title; capitalize; trim; e; safe; tojson; urlencode; striptags",
    "flags": "; ; -; +; 0; #; +0; #0",
    "align": "; ; <; >; ^; *^; 0=",
    "sign": "; ; ; +; -; #; 0",
    "width": "; 4; 12",
    "grouping": "; ; ; ,; _",
    "precision": "; ; .0; .3",
    "conversion": "s; r; d; x; o; f; e; g; G; a",
    "kind": "; ; s; d; x; b; f; e; g; %",
    "bool": "true; false; ($any == $any); ($any < $any); ($any in $any); (not $any);"
    "($any is $test); ($number <= $number != $any); ($text).startswith($text, $int);"
    "($text).$class()",
    "class": "isdigit; isalpha; isspace; islower; isupper; istitle; isalnum",
    "test": "string; number; mapping; iterable; sequence; none; defined; odd; lower; integer",
    "list": "xs; ws; []; [$any, $any]; [$number, $number, $number]; [$text, $text]; ($any, $any);"
    "($list + $list); ($list)[$int:]; ($list)[$int:$int:$int]; $any|list; $list|sort($bool, $bool);"
    "($text).split(); ($text).split($text, $int); ($text).rsplit(none, $digit); range($digit)|list;"
    "($text).rpartition($text); ($text).splitlines($bool); $list|reverse|list; $list|unique|list;"
    "$list|select('$test')|list; $list|reject|list; $list|map('$shaping')|list; $dict|dictsort;"
    "$list|batch($digit, $scalar)|list; $list|slice($digit, $scalar)|list; ($dict).items()|list;"
    "ds|groupby('t'); ds|map(attribute=$key, default=$scalar)|list; ds|sort(attribute='k,t')",
    "key": "'k'; 'j'; 't'; 1; 1.0; none",
    "dict": "d; {}; {$key: $any}; {$key: $any, $key: $any}; dict(d, k=$any)",
    "scalar": "$int; $float; $text; none",
    "any": "$scalar; $int; $text; $float; $list; $dict; $bool; ($any or $any); ($any and $any);"
    "($any if $any else $any); ($list)[$int]; ($dict)[$key]; ($dict).get($key, $any); $list|max;"
    "$list|first; $list|last; $any|default($any, $bool); ($any $operator $any)",
    "operator": "+; -; /; //; >=",
    "name": "a; b; c; n",
    "value": "$digit; $name|d('u'); $name|d(0) ~ $digit; $name is defined; o.v; (loop|d(d)).index|d",
    "body": "{{ $name|d('-') }}; $statement$body; $statement$statement$body",
    "statement": "{{ $value }}; {{ $value }}; {% set $name = $value %}; {% set $name = $value %};"
    "{% set o.v = $value %}; {% if $value %}$body{% endif %}; {% set $name %}$body{% endset %};"
    "{% if $value %}$body{% elif $value %}$body{% else %}$body{% endif %};"
    "{% for $name in xs %}$body{% endfor %}; {% with $name = $value %}$body{% endwith %};"
    "{% for $name in xs if $value %}$body{{ loop.last }}{% else %}$body{% endfor %};"
    "{% for $name in ws %}$body{% if $value %}{% $jump %}{% endif %}$body{% else %}E{% endfor %};"
    "{% macro m($name=$value) %}$body{% endmacro %}$statement{{ m() }};"
    "{% call($name) twice() %}$body{% endcall %}; {% filter upper %}$body{% endfilter %};"
    "{% include 'show' %}; {% from 'show' import b with context %}; {% import 'show' as c %}",
    "jump": "break; continue",
    "layout": "$gap; $gap$piece$layout; $piece$gap$layout",
    "piece": "x; {{$trim 1 }}; {{ 2 -}}; {#$trim c $trim#}; {%$trim set a = 1 $trim%};"
    "{%$trim if n $trim%}$layout{%$trim endif $trim%}; ¶%% do n$gap; $gap// note;"
    "{%$trim raw %}$gap{{ }}$gap{%$trim endraw $trim%}",
    "trim": "; ; -; +",
    "gap": "; ¶; ␉; ¶␉␉; ␉¶¶; ␍¶",
}
FILES = {
    "show": "[{{ a|d }}{{ b|d }}{{ n }}{% set b = a|d('i') %}]",
    "twice": "{% macro twice() %}{{ caller(1) }}{{ caller(2) }}{% endmacro %}",
}
PRELUDE = "{% set o = namespace(v=0) %}{% from 'twice' import twice %}"


def parse(grammar: dict[str, str]) -> dict[str, list[str]]:
    return {name: [a.strip() for a in text.split(";")] for name, text in grammar.items()}


RULES = parse(GRAMMAR)


def expand(text: str, depth: int, chance: random.Random) -> str:
    def choose(found: re.Match[str]) -> str:
        choices = RULES[found[1]]
        if depth <= 0:
            choices = [choice for choice in choices if "$" not in choice] or choices[:1]
        return expand(chance.choice(choices), depth - 1, chance)

    return re.sub(r"\$([a-z]+)", choose, text)


def main(seed: int, count: int) -> None:
    chance = random.Random(seed)
    print(f"## generate.py {seed} {count}")
    print("@variables", json.dumps(VARIABLES))
    for name, source in FILES.items():
        print("@file", name, source)
    for _ in range(count):
        start = chance.choice(["{{ $any }}", "{{ $text }}", "{{ $list }}"])
        case = expand(start, chance.randint(1, 4), chance)
        # An error without a place comes from Jinja2's working out of constants, before it runs.
        if render({"main": case}, json.dumps(VARIABLES), "{}").get("trace") != []:
            print(case)
    for _ in range(count // 4):
        print(expand(PRELUDE + "$statement$body", chance.randint(2, 4), chance))
    for _ in range(count // 4):
        flags = ["trim_blocks", "lstrip_blocks", "keep_trailing_newline"]
        options: dict[str, object] = {flag: True for flag in flags if chance.random() < 0.5}
        if chance.random() < 0.3:
            options |= {"line_statement_prefix": "%%", "line_comment_prefix": "//"}
        print("@options", json.dumps(options))
        print(expand("$gap$piece$layout", 5, chance))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(int(sys.argv[1]), int(sys.argv[2]))
