//! Finding the declarations in a state file's skeleton.

use saltire_value::yaml::{Located, Shape};
use saltire_value::{Value, python};

use crate::skeleton::HOLE;

pub(crate) struct Declaration<'a> {
    pub id: String,
    pub module: &'a str,
    /// `None` where `extend` only adds arguments.
    pub function: Option<&'a str>,
    /// That of the function's name.
    pub line: usize,
    pub arguments: Vec<Argument<'a>>,
}

pub(crate) struct Argument<'a> {
    pub name: String,
    pub line: usize,
    pub value: &'a Located,
}

impl<'a> Argument<'a> {
    /// The entries of a map.
    pub fn all_in(map: &'a Located) -> impl Iterator<Item = Self> {
        map.entries().iter().map(|(key, value)| Self { name: text(key), line: key.line, value })
    }

    /// Whether it asks for something. An empty value may be one that a template fills in below.
    pub fn is_set(&self) -> bool {
        let value = self.value.to_value();
        value.is_truthy() || value.is_null()
    }

    /// One that is wholly worked out, where `node` stands.
    fn unknown(node: &'a Located) -> Self {
        Self { name: HOLE.into(), line: node.line, value: node }
    }
}

impl<'a> Declaration<'a> {
    pub fn full_name(&self) -> String {
        format!("{}{}", self.module, self.function.map_or(String::new(), |it| format!(".{it}")))
    }

    pub fn argument(&self, name: &str) -> Option<&Argument<'a>> {
        self.arguments.iter().find(|argument| argument.name == name)
    }

    /// Each `name` that it is called with, and its line.
    pub fn names(&self) -> Vec<(String, usize)> {
        let listed = self.argument("names").map(|names| one_or_many(names.value));
        let given = listed.or_else(|| self.argument("name").map(|name| one_or_many(name.value)));
        let Some(given) = given else { return vec![(self.id.clone(), self.line)] };
        given.iter().map(|entry| (label(entry), entry.line)).collect()
    }
}

pub(crate) fn one_or_many(node: &Located) -> &[Located] {
    if let Shape::List(items) = &node.shape { items } else { std::slice::from_ref(node) }
}

pub(crate) fn text(node: &Located) -> String {
    python::str(&node.to_value())
}

/// An entry of a list that is a name, or a map from a name to its details.
pub(crate) fn label(entry: &Located) -> String {
    text(entry.entries().first().map_or(entry, |(name, _)| name))
}

fn has_hole(node: &Located) -> bool {
    node.as_str().is_some_and(|text| text.contains(HOLE))
}

pub(crate) fn read(document: &Located) -> Vec<Declaration<'_>> {
    let bodies = document.entries().iter().flat_map(|entry| match entry.0.as_str() {
        Some("include" | "exclude") => &[],
        Some("extend") if !has_hole(&entry.1) => entry.1.entries(),
        _ => std::slice::from_ref(entry),
    });
    bodies.flat_map(|(id, body)| in_body(&text(id), body)).collect()
}

fn in_body<'a>(id: &str, body: &'a Located) -> Vec<Declaration<'a>> {
    const NOTHING: &Located = &Located { line: 0, shape: Shape::Scalar(Value::Null) };
    if body.as_str().is_some_and(|name| name.contains(['.', HOLE])) {
        return under_key(id, body, NOTHING);
    }
    body.entries().iter().flat_map(|(key, items)| under_key(id, key, items)).collect()
}

/// `file.managed: [..]`, or `file: [managed, ..]`.
fn under_key<'a>(id: &str, key: &'a Located, items: &'a Located) -> Vec<Declaration<'a>> {
    let Some(written) = key.as_str().filter(|key| !key.starts_with('_')) else { return Vec::new() };
    let words = one_or_many(items).iter().filter(|item| item.as_str().is_some());
    let (unknown, known): (Vec<_>, Vec<_>) = words.partition(|word| has_hole(word));
    let (module, functions, unknown) = match (written.split_once('.'), &unknown[..]) {
        (Some((module, function)), all) => (module, vec![(Some(function), key.line)], all),
        (None, [first, rest @ ..]) if known.is_empty() => {
            (written, vec![(first.as_str(), first.line)], rest)
        }
        (None, all) if known.is_empty() => (written, vec![(None, key.line)], all),
        (None, all) => (written, known.iter().map(|it| (it.as_str(), it.line)).collect(), all),
    };
    let declaration = |(function, line)| {
        let mut arguments: Vec<_> = items.items().iter().flat_map(Argument::all_in).collect();
        let names = arguments.iter().filter(|argument| argument.name == "names");
        let own = names.flat_map(|names| names.value.items()).flat_map(Located::entries);
        let own: Vec<_> = own.flat_map(|(_, own)| one_or_many(own)).collect();
        arguments.extend(own.into_iter().flat_map(Argument::all_in));
        arguments.extend(unknown.iter().map(|word| Argument::unknown(word)));
        Declaration { id: id.to_owned(), module, function, line, arguments }
    };
    functions.into_iter().map(declaration).collect()
}
