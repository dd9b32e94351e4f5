"""Random templates: the Jinja engine's own grammar, with Salt's filters added to it."""

import json
import random

from generate import PRELUDE, RULES, expand, parse
from record import PICTURES

SALT = {
    # Salt prints markup of several lines as NULL within a dict, so `~` makes it plain text.
    "text": "$data|json; ($data|json($bool, $digit) ~ ''); $data|tojson; $data|yaml;"
    "($data|yaml(false) ~ '');"
    "$data|python; $scalar|yaml_encode; $any|yaml_dquote; $any|yaml_squote; $word|quote;"
    "$word|regex_replace($pattern, $replacement, $bool, $bool); $word|regex_escape; $word|md5;"
    "$word|base64_encode; $word|base64_encode|base64_decode; $word|uuid; $word|to_camelcase($bool);"
    "$word|path_join($word, $word); ($word ~ 'X')|to_snake_case; $word|hmac_compute$word",
    "word": "s; 'a'; ''; '/a/../b/'; '..'; 'a_b cD'; 'x\\nY\\n'; '1.5k'; '12'; 'é=\"';"
    "($word ~ $word)",
    "pattern": "'a'; ''; '(\\\\w)(\\\\w)?'; '^'; '$'; '(l*)'; '\\\\s+|(,)'; '(.*?)'; '[^a-z](?=.)'",
    "replacement": "'-'; ''; '<\\\\1>'; '\\\\g<0>\\\\g<0>'; '\\\\n'",
    "data": "$scalar; d; ds; xs; [$data, $data]; {$key: $data}; {'z': $data, 'a': $data}; $bool",
    "int": "($number ~ $unit)|human_to_bytes(handle_metric=$bool); $items|min|int",
    "unit": "''; 'k'; ' MB'; 'GiB'; 'b'; 'x'",
    "float": "[$number, $number]|avg",
    "bool": "$any|to_bool; $any|is_list; $any|is_iter; $any|is_hex; ($word is match($pattern));"
    "$items|exactly_n_true($digit); $word|substring_in_list(ws)",
    "items": "xs; ws; []; [$digit, $digit, $digit]; [$scalar, $data]",
    "list": "$items|unique; $items|union($items); $items|intersect($items); $data|sequence;"
    "$items|difference($items); $items|symmetric_difference($items);"
    "[$scalar, [$scalar, xs], ds]|flatten($digit);"
    "$items|zip($items)|list; $items|zip_longest($items)|list; $items|product($items)|list;"
    "$items|permutations($digit)|list; $items|combinations($digit)|list; $dict|to_entries;"
    "range($digit * 9)|random_sample($digit, $word); $items|random_shuffle$word;"
    "($int, $int, $int, $int, $int, $int)|unique|list; [$word, $word]|sorted_ignorecase",
    "dict": "$items|compare_lists($items); $dict|set_dict_key_value($path, $scalar);"
    "$dict|append_dict_key_value($path, $scalar); $dict|to_entries|from_entries",
    "path": "'k'; 'j:0'; 'j:-1'; 'e:x'; '1'; '0:t'; 't'",
    "any": "$data|traverse($path, $scalar); $word|regex_search($pattern); $word|to_num;"
    "$word|regex_match($pattern); $data|json|load_json; ($data|yaml ~ '')|load_yaml",
}
REPLACED = {
    # Salt's `unique` makes a set of a tuple, and the order of strings in that changes by the run.
    "$list|unique|list": "$list|list|unique",
    # Salt cannot print a group.
    "ds|groupby('t')": "ds|groupby('t')|map('list')|list",
}


def add_salts_rules() -> None:
    RULES["list"] = [REPLACED.get(rule, rule) for rule in RULES["list"]]
    for name, alternatives in parse(SALT).items():
        RULES.setdefault(name, []).extend(alternatives)


def layout(chance: random.Random) -> str:
    flags = ["trim_blocks", "lstrip_blocks", "keep_trailing_newline"]
    options: dict[str, object] = {flag: chance.random() < 0.5 for flag in flags}
    if chance.random() < 0.3:
        options |= {"line_statement_prefix": "%%", "line_comment_prefix": "//"}
    body = expand("$gap$piece$layout", 5, chance).translate(PICTURES)
    return f"#jinja2: {json.dumps(options)}\n{body}"


def template(chance: random.Random) -> str:
    kind = chance.random()
    if kind < 0.1:
        return layout(chance)
    if kind < 0.2:
        return expand(PRELUDE + "$statement$body", chance.randint(2, 4), chance)
    start = chance.choice(["{{ $any }}", "{{ $text }}", "{{ $list }}", "{{ $dict }}"])
    return expand(start, chance.randint(1, 4), chance)


add_salts_rules()
