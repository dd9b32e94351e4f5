//! The arguments by which one state changes another: `require_in` and its kin, `use` and `use_in`.

use indexmap::IndexMap;
use saltire_value::{Map, Value, list, map, python};

use super::{Declaration, High, argument};
use crate::Errors;
use crate::keywords::REVERSED;
use crate::origin::{Origin, suggestion};

/// What `use` does not hand on, besides the reversed requisites.
const NOT_INHERITED: [&str; 10] = [
    "name",
    "names",
    "use",
    "use_in",
    "require",
    "watch",
    "prereq",
    "onfail",
    "onfail_stop",
    "onchanges",
];

/// One module's state under one id.
#[derive(Clone, Copy)]
struct Member<'a> {
    id: &'a str,
    module: &'a str,
}

/// What is to be added to each state, gathered before any is changed.
struct Additions<'a> {
    high: &'a High,
    by_name: IndexMap<String, Declaration>,
    errors: Errors,
}

impl High {
    pub(super) fn apply_reversed_requisites(&mut self) -> Errors {
        let mut additions =
            Additions { high: self, by_name: IndexMap::new(), errors: Errors::new() };
        for (id, declaration) in &self.declarations {
            for (module, items) in declaration.states() {
                for (keyword, targets) in items.iter().filter_map(argument) {
                    if REVERSED.contains(&keyword) || matches!(keyword, "use" | "use_in") {
                        additions.add(Member { id, module }, keyword, targets);
                    }
                }
            }
        }
        let Additions { by_name, mut errors, .. } = additions;
        errors.extend(by_name.iter().filter_map(|(name, it)| self.extend(name, it, false).err()));
        errors
    }

    /// The state that a bare id or name stands for.
    fn find_bare(&self, name: &Value) -> Option<Member<'_>> {
        let by_id = name.as_str().and_then(|id| self.declarations.get_key_value(id));
        let by_id = by_id.and_then(|(id, it)| Some(Member { id, module: it.states().next()?.0 }));
        by_id.or_else(|| {
            let is_named =
                |items: &[Value]| items.iter().any(|item| item.get("name") == Some(name));
            self.members().find(|member| is_named(self.items(*member)))
        })
    }

    fn members(&self) -> impl Iterator<Item = Member<'_>> {
        self.declarations
            .iter()
            .flat_map(|(id, it)| it.states().map(move |(module, _)| Member { id, module }))
    }

    fn items(&self, Member { id, module }: Member) -> &[Value] {
        self.declarations.get(id).and_then(|it| it.state(module)).unwrap_or_default()
    }
}

impl<'a> Additions<'a> {
    fn add(&mut self, owner: Member<'a>, keyword: &str, targets: &'a Value) {
        let high = self.high;
        let declaration = &high.declarations[owner.id];
        let requisite = keyword.trim_end_matches("_in");
        let mut written: Vec<(&str, String)> = Vec::new();
        for target in targets.one_or_many() {
            match target {
                Value::Map(map) => {
                    written.extend(
                        map.iter()
                            .filter_map(|(kind, name)| Some((kind.as_str()?, python::str(name)))),
                    );
                }
                Value::Null => {}
                bare => match high.find_bare(bare) {
                    Some(found) => written.push((found.module, found.id.to_owned())),
                    None => {
                        let name = python::str(bare);
                        let (place, hint) =
                            (declaration.place(&name), suggestion(&name, high.declarations.keys()));
                        tracing::warn!(
                            "{keyword} has no effect: there is no state '{name}'{place}{hint}"
                        );
                    }
                },
            }
        }
        for (kind, name) in written {
            if let Some((module, _)) = kind.split_once('.') {
                self.errors.push(format!(
                    "Invalid requisite in {requisite}: {kind} for {name}, in SLS '{}'. Requisites must \
                     not contain dots, did you mean '{module}'?{}",
                    declaration.sls(),
                    declaration.place(&format!("- {kind}"))
                ));
            }
            let others: Vec<_> = match kind {
                "sls" => {
                    high.members().filter(|it| high.declarations[it.id].sls() == name).collect()
                }
                module => vec![Member { id: &name, module }],
            };
            for other in others {
                if requisite != "use" {
                    self.require(other, requisite, owner);
                    continue;
                }
                for id in high.find(other.id, other.module) {
                    let other = Member { id, ..other };
                    let (from, to) = if keyword == "use" { (other, owner) } else { (owner, other) };
                    self.inherit(from, to);
                }
            }
        }
    }

    fn list_for(
        &mut self,
        Member { id, module }: Member,
        cause: Option<&Declaration>,
    ) -> &mut Value {
        let empty = || Declaration { body: Map::new(), origin: Origin::default() };
        let addition = self.by_name.entry(id.to_owned()).or_insert_with(empty);
        if let Some(cause) = cause {
            addition.body.extend(map! { "__env__" => cause.saltenv(), "__sls__" => cause.sls() });
            addition.origin = cause.origin.clone();
        }
        addition.body.entry(module.into()).or_insert(list![])
    }

    fn require(&mut self, dependent: Member, requisite: &str, target: Member) {
        let cause = &self.high.declarations[target.id];
        if let Value::List(items) = self.list_for(dependent, Some(cause)) {
            items.push(map! { requisite => list![map! { target.module => target.id }] }.into());
        }
    }

    fn inherit(&mut self, from: Member, to: Member) {
        let high = self.high;
        let own: Vec<_> =
            high.items(to).iter().filter_map(argument).map(|(name, _)| name).collect();
        let is_handed_on = |item: &&Value| {
            let withheld = [&own[..], &NOT_INHERITED, &REVERSED];
            argument(item)
                .is_some_and(|(name, _)| !withheld.iter().any(|names| names.contains(&name)))
        };
        if let Value::List(items) = self.list_for(to, None) {
            items.extend(high.items(from).iter().filter(is_handed_on).cloned());
        }
    }
}
