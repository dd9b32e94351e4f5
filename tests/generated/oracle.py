"""Prints generated cases as JSON, each with what Salt makes of it, or null if Salt fails.

    oracle.py templates|values|documents SEED COUNT

It runs under Salt's Python, with `crates/jinja/cases` on its path, and writes the templates that
cases import into the current folder.
"""

import importlib
import json
import random
import sys
import warnings
from collections import OrderedDict
from collections.abc import Callable
from pathlib import Path

import documents
import salt.utils.templates
import salt.utils.yaml
import templates
from generate import FILES, VARIABLES

# Importing a module is what registers its filters.
FILTER_MODULES = ["dictupdate", "hashutils", "network", "path", "yamlencoding"]


def render(source: str) -> str:
    # A state's `context` reaches a template as ordered dicts.
    variables = json.loads(json.dumps(VARIABLES), object_pairs_hook=OrderedDict)
    context = {"opts": {}, "saltenv": None, **variables}
    return salt.utils.templates.render_jinja_tmpl(source, context, str(Path("case").resolve()))


def load(source: str) -> str:
    return repr(salt.utils.yaml.safe_load(source))


def outcome(ask: Callable[[str], str], source: str) -> str | None:
    try:
        return ask(source)
    except Exception:  # noqa: BLE001 - any failure is the outcome
        return None


KINDS = {
    "templates": (templates.template, render),
    "values": (documents.dumping_template, render),
    "documents": (documents.document, load),
}


def main(kind: str, seed: int, count: int) -> None:
    for module in FILTER_MODULES:
        importlib.import_module(f"salt.utils.{module}")
    for name, text in FILES.items():
        Path(name).write_text(text)
    make, ask = KINDS[kind]
    chance = random.Random(seed)
    sources = [make(chance) for _ in range(count)]
    cases = [(source, outcome(ask, source)) for source in sources]
    json.dump({"variables": VARIABLES, "cases": cases}, sys.stdout)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
