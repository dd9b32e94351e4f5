//! Which release each minion runs, and so how far a migration has come.

use std::cmp::Ordering;

use saltire_modules::function::Function;
use saltire_modules::grains::SALT_VERSION;
use saltire_modules::{Result, function, functions};
use saltire_protocol::job::{Answer, Command};
use saltire_value::{Map, Value, map, python};

use super::Context;

pub fn functions() -> Vec<Function<Context>> {
    functions![versions]
}

/// Groups the minions by whether their release of Salt is the master's, an older or a newer one.
/// Under `Saltire`, it says which of them have moved and which have not.
#[function]
fn versions(context: &Context) -> Result<Map> {
    let fun = ["test.version", "grains.get"].map(str::to_owned).into();
    let answers = context
        .ask_all(Command::Compound { fun, arg: vec![vec![], vec!["saltire_version".into()]] })?;
    let (mut groups, mut moved, mut left) = (Map::new(), Map::new(), Vec::new());
    for Answer { minion, result } in &answers {
        let said = result.as_ref().ok().filter(|result| result.code() == 0);
        let said =
            |function| said?.value.get(function).filter(|it| it.is_truthy()).map(python::str);
        let version = said("test.version");
        let label =
            match version.as_deref().map(|version| release(version).cmp(&release(SALT_VERSION))) {
                None => "Minion offline",
                Some(Ordering::Less) => "Minion requires update",
                Some(Ordering::Equal) => "Up to date",
                Some(Ordering::Greater) => "Minion newer than master",
            };
        match said("grains.get") {
            Some(ours) => _ = moved.insert(minion, ours),
            None => left.extend(version.is_some().then_some(minion)),
        }
        if let Value::Map(group) = groups.entry(label.into()).or_insert_with(|| Map::new().into()) {
            group.insert(minion, version.map_or(false.into(), Value::Str));
        }
    }
    groups.insert("Master", SALT_VERSION);
    let progress = format!("{} of {} minions", moved.len(), answers.len());
    groups.insert(
        "Saltire",
        map! { "Progress" => progress, "Moved" => moved, "Still on Salt" => left },
    );
    Ok(groups)
}

/// What orders releases: a candidate (`rc1`) comes before its release, and a later build (`+3`) after.
fn release(version: &str) -> (Vec<u32>, Ordering) {
    let suffix = version
        .trim_start_matches(|character: char| character.is_ascii_digit() || character == '.');
    let numbers = version.strip_suffix(suffix).unwrap_or_default().split('.');
    let stage = match suffix.chars().next() {
        None => Ordering::Equal,
        Some('+' | '-') => Ordering::Greater,
        Some(_) => Ordering::Less,
    };
    (numbers.filter_map(|number| number.parse().ok()).collect(), stage)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn releases_are_ordered_by_number_and_not_as_text() {
        let ordered =
            ["2019.2.8", "3006.4", "3006.29", "3008.0rc1", "3008.0", "3008.0+3.gab12", "3008.4"];
        assert!(ordered.is_sorted_by(|older, newer| release(older) < release(newer)));
    }
}
