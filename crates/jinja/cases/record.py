"""Records what real Jinja2 makes of each case. Run it with the Python of a Salt 3008.4 venv.

    record.py [FILE...]

A case is one line, in which a pilcrow stands for a newline, and the control pictures for a
carriage return and a tab. Its outcome goes on the next line, after `=> `. Other lines are:

    ## a comment
    @variables JSON     for the cases that follow; as in Salt, they are globals too
    @options JSON       likewise: options of the environment, and `allow_undefined`
    @file NAME SOURCE   a template that the cases that follow can import
"""

import json
import re
import sys
import traceback
import warnings
from pathlib import Path
from typing import Any

import jinja2
import jinja2.sandbox

PICTURES = str.maketrans("¶␍␉", "\n\r\t")
# Python words these in many ways, some of which name Jinja2's internals.
WRONG_ARGUMENTS = re.compile(
    r"^(?!macro ).*(\(\) (takes|missing|got|argument after)|expected (at \w+ )?\d arg|invalid keyword)"
)
KINDS = [
    (jinja2.TemplateSyntaxError, "Syntax"),
    (jinja2.UndefinedError, "Undefined"),
    (jinja2.TemplateNotFound, "NotFound"),
    (jinja2.TemplateRuntimeError, "Runtime"),
    (Exception, "Python"),
]


def describe(error: Exception, names: set[str]) -> dict[str, Any]:
    if isinstance(error, SyntaxError):
        return {"error": "Syntax"}
    kind = next(name for family, name in KINDS if isinstance(error, family))
    outcome: dict[str, Any] = {"error": kind}
    if not WRONG_ARGUMENTS.search(str(error)):
        outcome["message"] = getattr(error, "message", None) or str(error)
    frames = reversed(traceback.extract_tb(error.__traceback__))
    places = [f"{at.filename}:{at.lineno}" for at in frames if at.filename in names]
    if isinstance(error, jinja2.TemplateSyntaxError) and not places:
        places = [f"main:{error.lineno}"]
    outcome["trace"] = list(dict.fromkeys(places))
    return outcome


def render(files: dict[str, str], variables: str, options: str) -> dict[str, Any]:
    settings = json.loads(options)
    is_lenient = settings.pop("allow_undefined", False)
    environment = jinja2.sandbox.SandboxedEnvironment(
        loader=jinja2.FunctionLoader(
            lambda name: (files[name], name, None) if name in files else None
        ),
        undefined=jinja2.Undefined if is_lenient else jinja2.StrictUndefined,
        extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"],
        **settings,
    )
    environment.globals.update(json.loads(variables))
    try:
        return {"output": environment.get_template("main").render()}
    except Exception as error:  # noqa: BLE001 - whatever it raises is the outcome
        return describe(error, set(files))


def record(path: Path) -> None:
    settings = {"@variables": "{}", "@options": "{}"}
    files: dict[str, str] = {}
    lines = []
    for line in path.read_text(encoding="utf-8").removesuffix("\n").split("\n"):
        word, _, rest = line.partition(" ")
        if word == "=>":
            continue
        lines.append(line)
        if word in settings:
            settings[word] = rest
        elif word == "@file":
            name, _, source = rest.partition(" ")
            files[name] = source.translate(PICTURES)
        elif line and word != "##":
            files["main"] = line.translate(PICTURES)
            outcome = render(files, settings["@variables"], settings["@options"])
            lines.append("=> " + json.dumps(outcome, ensure_ascii=False))
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for case_file in sys.argv[1:] or sorted(Path(__file__).parent.glob("*.txt")):
        record(Path(case_file))
