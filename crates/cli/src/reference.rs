//! Writes the page that lists every function, from their declarations.

use std::fmt::Write;
use std::{env, fs};

use saltire_modules::function::{Function, ParameterKind, Registry};
use saltire_value::python;

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/functions.md");
const REWRITE: &str = "SALTIRE_WRITE_DOCS=1 cargo test reference";

fn page() -> String {
    format!(
        "# Functions\n\n<!-- Generated from the declarations by `{REWRITE}`. -->\n\n\
         Every function that Saltire has: [states](#state-functions), \
         [execution functions](#execution-functions), [runners](#runner-functions) and \
         [wheel functions](#wheel-functions). The `salt` states are for \
         [orchestration](automation.md#orchestration). \
         `sys.state_doc`, `sys.doc` and `salt-run -d` give the whole help of each.\n{}{}{}{}",
        section("State", &saltire_master::orchestration::states()),
        section("Execution", &saltire_master::orchestration::functions()),
        section("Runner", &saltire_master::runners::builtin()),
        section("Wheel", &saltire_master::wheel::builtin()),
    )
}

fn section<C>(kind: &str, registry: &Registry<C>) -> String {
    let mut text = format!("\n## {kind} functions\n");
    let mut current = "";
    for (name, function) in registry.iter() {
        let (module, _) = name.split_once('.').unwrap();
        if module != current {
            current = module;
            write!(
                text,
                "\n### {module}\n\n| Function | What it does | Arguments |\n|---|---|---|\n"
            )
            .unwrap();
        }
        let summary = function.help.split("\n\n").next().unwrap().replace('\n', " ");
        let [summary, arguments] =
            [summary, arguments(function)].map(|cell| cell.replace('|', "\\|"));
        writeln!(text, "| `{name}` | {summary} | {arguments} |").unwrap();
    }
    text
}

fn arguments<C>(function: &Function<C>) -> String {
    let each = (function.parameters)().into_iter().map(|it| match (it.kind, it.default) {
        (ParameterKind::Args, _) => format!("*{}", it.name),
        (ParameterKind::Kwargs, _) => format!("**{}", it.name),
        // Its default is whatever the environment says.
        (ParameterKind::Named, Some(_)) if it.name == "shell" => format!("[{}]", it.name),
        (ParameterKind::Named, Some(default)) if default.is_null() => format!("[{}]", it.name),
        (ParameterKind::Named, Some(default)) => format!("{}={}", it.name, python::repr(&default)),
        (ParameterKind::Named, None) => it.name.to_owned(),
    });
    let all = each.collect::<Vec<_>>().join(", ");
    if all.is_empty() { all } else { format!("`{all}`") }
}

#[test]
fn the_page_is_current() {
    if env::var_os("SALTIRE_WRITE_DOCS").is_some() {
        fs::write(PAGE, page()).unwrap();
    }
    assert!(fs::read_to_string(PAGE).unwrap() == page(), "docs/functions.md is stale: {REWRITE}");
}
