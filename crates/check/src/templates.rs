//! The filters and tests that a template uses, and the functions that it calls.

use saltire_jinja::Value;
use saltire_jinja::outline::{Call, FilterUse, Lookup, Outline, Root};

use crate::finding::{Ruling, Spot};
use crate::skeleton::HOLE;
use crate::{Checker, Kind, Verdict};

impl Checker<'_> {
    /// `aliases` are the names under which any template exports `salt`.
    pub fn template(&mut self, spot: Spot, outline: &Outline, aliases: &[&str]) {
        for FilterUse { name, is_test, is_known, line } in &outline.filters {
            let ruling = match name {
                None => Ruling::worked_out(),
                Some(_) if *is_known => Verdict::Native.into(),
                Some(_) => Verdict::Unsupported.into(),
            };
            let kind = if *is_test { Kind::Test } else { Kind::Filter };
            self.note(spot.on(*line), kind, name.as_deref().unwrap_or("*"), ruling);
        }
        for lookup in &outline.lookups {
            if let Some((name, call)) = function_named(lookup, aliases) {
                self.call(spot.on(lookup.line), &name, call);
            }
        }
    }

    fn call(&mut self, spot: Spot, name: &str, call: Option<&Call>) {
        let found = self.function(spot, Kind::Function, name);
        let Some(call) = call else { return };
        for keyword in &call.keywords {
            let is_set = keyword.constant.as_ref().is_none_or(|it| it.is_true().unwrap_or(true));
            self.argument(spot.on(keyword.line), &found, &keyword.name, is_set);
        }
        if call.is_open {
            self.argument(spot, &found, &HOLE.to_string(), true);
        }
        let inner = match name {
            "saltutil.runner" => Kind::Runner,
            "saltutil.wheel" => Kind::Wheel,
            _ => return,
        };
        let by_name = call.keywords.iter().find(|it| &*it.name == "name").map(|it| &it.constant);
        self.function(spot, inner, &text_or_hole(call.positional.first().or(by_name)));
    }
}

fn text_or_hole(constant: Option<&Option<Value>>) -> String {
    let text = constant.and_then(|constant| constant.as_ref()?.as_str());
    text.map_or_else(|| HOLE.to_string(), str::to_owned)
}

/// The function that a lookup takes from `salt`, if it does, and the call of that very function.
fn function_named<'a>(lookup: &'a Lookup, aliases: &[&str]) -> Option<(String, Option<&'a Call>)> {
    let is_salt = match &lookup.root {
        Root::Global(name) => &**name == "salt",
        Root::Imported(name) => aliases.contains(&&**name),
        Root::Local => false,
    };
    let (call, hole) = (lookup.call.as_ref(), HOLE.to_string());
    let steps: Vec<_> = lookup.steps.iter().map(|step| step.as_deref().unwrap_or(&hole)).collect();
    match steps[..] {
        // Nothing else is called by such a name, so this finds `salt` under any other.
        [name] if name.contains('.') && call.is_some() => Some((name.to_owned(), call)),
        _ if !is_salt => None,
        [name, ..] if name.contains('.') => Some((name.to_owned(), None)),
        ["get"] => Some((text_or_hole(call?.positional.first()), None)),
        [] | ["keys"] => None,
        [name] if name == hole => Some((hole.clone(), call)),
        // A whole module, whose functions are taken elsewhere.
        [module] => Some((format!("{module}.{HOLE}"), None)),
        [module, function] => Some((format!("{module}.{function}"), call)),
        [module, function, ..] => Some((format!("{module}.{function}"), None)),
    }
}
