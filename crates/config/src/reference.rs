//! Keeps the reference in `docs/configuration.md` equal to the tables.

use std::fmt::Write;
use std::{env, fs};

use saltire_value::{Value, json};

use crate::table::Declaration;
use crate::unsupported::{ALREADY_SO, NEEDLESS, REFUSALS};
use crate::{CommonConfig, MasterConfig, MinionConfig, Role};

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/configuration.md");
const MARKER: &str = "<!-- The rest is generated: SALTIRE_WRITE_DOCS=1 cargo test reference -->\n";

fn options_table(title: &str, options: &[Declaration]) -> String {
    let mut table =
        format!("\n## {title}\n\n| Option | Value | Default | Meaning |\n|---|---|---|---|\n");
    for option in options {
        let default = match (option.default)() {
            Some(Value::Str(text)) if !text.is_empty() => format!("`{text}`"),
            Some(value @ (Value::Bool(_) | Value::Int(_))) => format!("`{}`", json::dump(&value)),
            Some(value) if value.is_truthy() => format!("`{}`", json::dump(&value)),
            _ => String::new(),
        };
        let (key, kind, help) = (option.key, (option.kind)(), option.help.trim());
        writeln!(table, "| `{key}` | {kind} | {default} | {help} |").unwrap();
    }
    table
}

fn listed(keys: &str) -> String {
    let describe = |key| match ALREADY_SO.iter().find(|(harmless, _)| *harmless == key) {
        Some((_, value)) => format!("`{key}` (unless `{value}`)"),
        None => format!("`{key}`"),
    };
    keys.split_whitespace().map(describe).collect::<Vec<_>>().join(", ")
}

fn reference() -> String {
    let mut text = options_table("Options of both", CommonConfig::OPTIONS);
    text += "\n`{role}` stands for `master` or `minion`.\n";
    text += &options_table("Options of the master", MasterConfig::OPTIONS);
    text += &options_table("Options of the minion", MinionConfig::OPTIONS);
    text += "\n## Refused options\n\n| On | Because it | Options |\n|---|---|---|\n";
    for refusal in REFUSALS {
        let role = refusal.only_for.map_or("both", Role::name);
        writeln!(text, "| {role} | {} | {} |", refusal.purpose, listed(refusal.keys)).unwrap();
    }
    text += "\n## Needless options\n\n| Because | Options |\n|---|---|\n";
    for (reason, keys) in NEEDLESS {
        writeln!(text, "| {reason} | {} |", listed(keys)).unwrap();
    }
    text
}

#[test]
fn the_page_is_current() {
    let page = fs::read_to_string(PAGE).unwrap();
    let (prose, _) = page.split_once(MARKER).unwrap();
    let current = [prose, MARKER, &reference()].concat();
    if env::var_os("SALTIRE_WRITE_DOCS").is_some() {
        fs::write(PAGE, current).unwrap();
    } else {
        assert!(page == current, "docs/configuration.md is stale: {MARKER}");
    }
}

#[test]
fn no_key_is_listed_twice() {
    for role in [Role::Master, Role::Minion] {
        let refused = REFUSALS.iter().filter(|one| one.only_for != Some(role.other()));
        let lists = refused.map(|one| one.keys).chain(NEEDLESS.iter().map(|(_, keys)| *keys));
        let mut keys: Vec<_> = lists.flat_map(str::split_whitespace).collect();
        keys.extend(role.options().map(|option| option.key));
        keys.sort_unstable();
        assert_eq!(keys.windows(2).find(|pair| pair[0] == pair[1]), None);
    }
}
