//! Reading one file's data as declarations.

use std::collections::HashMap;
use std::rc::Rc;

use saltire_value::{Map, Value, list, map, python};

use super::{Declaration, High};
use crate::Errors;
use crate::origin::{Origin, StateFile, suggestion};

/// The file that some data came from.
pub(crate) struct Written<'a> {
    sls: &'a str,
    saltenv: &'a str,
    file: Option<Rc<StateFile>>,
    /// Where each top-level key starts, and where the next one does.
    spans: HashMap<&'a Value, (usize, usize)>,
}

impl<'a> Written<'a> {
    pub(crate) fn new(
        sls: &'a str,
        saltenv: &'a str,
        file: Rc<StateFile>,
        lines: &'a [(Value, usize)],
    ) -> Self {
        let ends = lines.iter().skip(1).map(|(_, line)| *line).chain([usize::MAX]);
        let spans =
            lines.iter().zip(ends).map(|((key, line), end)| (key, (*line, end.max(line + 1))));
        Self { sls, saltenv, file: Some(file), spans: spans.collect() }
    }

    pub(crate) fn origin(&self, key: &Value) -> Origin {
        Origin { file: self.file.clone(), lines: self.spans.get(key).copied() }
    }

    fn stamp(&self, body: &mut Map) {
        if self.file.is_some() {
            body.entry("__sls__".into()).or_insert(self.sls.into());
            body.entry("__env__".into()).or_insert(self.saltenv.into());
        }
    }
}

impl High {
    /// High data that a caller gave, in the form of a state file or of `state.show_sls`.
    pub fn from_data(data: Map) -> Result<Self, Errors> {
        let written = Written { sls: "", saltenv: "base", file: None, spans: HashMap::new() };
        let mut errors = Errors::new();
        let high = Self::read(data, &written, &mut errors);
        if errors.is_empty() { Ok(high) } else { Err(errors) }
    }

    pub(crate) fn read(data: Map, written: &Written, errors: &mut Errors) -> Self {
        let sls = written.sls;
        let mut high = Self::default();
        high.files.insert(sls.to_owned());
        for (key, value) in data {
            let origin = written.origin(&key);
            let mut fault =
                |message: String, word: &str| errors.push(message + &origin.describe(word));
            match (key.as_str(), value) {
                (Some("exclude" | "__exclude__"), Value::List(entries)) => {
                    high.exclusions.extend(entries)
                }
                (Some("exclude"), _) => {
                    fault(format!("Exclude Declaration in SLS {sls} is not formed as a list"), "");
                }
                (Some("extend"), Value::Map(bodies)) => {
                    high.read_extensions(bodies, written, &origin, errors)
                }
                (Some("extend"), _) => {
                    fault(format!("Extension value in SLS '{sls}' is not a dictionary"), "")
                }
                (Some("__extend__"), Value::List(entries)) => {
                    let bodies = entries.into_iter().filter_map(Value::into_map);
                    bodies
                        .for_each(|bodies| high.read_extensions(bodies, written, &origin, errors));
                }
                (Some(id), Value::Map(body)) => {
                    let (mut body, repeated) = split_functions(body);
                    if let Some(key) = repeated {
                        fault(
                            format!(
                                "ID '{id}' in SLS '{sls}' contains multiple state declarations of the same type"
                            ),
                            &key,
                        );
                    }
                    written.stamp(&mut body);
                    high.declare(id, body, origin);
                }
                (Some(id), Value::Str(call)) if call.contains('.') => {
                    let mut body = Map::new();
                    written.stamp(&mut body);
                    body.extend(split_functions(map! { call => list![] }).0);
                    high.declare(id, body, origin);
                }
                (Some(id), _) => {
                    let hint = suggestion(id, ["include", "exclude", "extend"]);
                    errors.push(format!(
                        "ID {id} in SLS {sls} is not a dictionary{}{hint}",
                        origin.describe("")
                    ));
                }
                (None, _) => {
                    let (id, kind) = (python::str(&key), key.type_name());
                    fault(
                        format!(
                            "ID '{id}' in SLS '{sls}' is not formed as a string, but is type {kind}. \
                             It may need to be quoted."
                        ),
                        "",
                    );
                }
            }
        }
        high
    }

    fn declare(&mut self, id: &str, body: Map, origin: Origin) {
        self.declarations.insert(id.to_owned(), Declaration { body, origin });
    }

    fn read_extensions(
        &mut self,
        bodies: Map,
        written: &Written,
        origin: &Origin,
        errors: &mut Errors,
    ) {
        for (id, body) in bodies {
            let id = python::str(&id);
            let Value::Map(mut body) = body else {
                let (sls, place) = (written.sls, origin.describe(&id));
                errors.push(format!(
                    "Extension name '{id}' in SLS '{sls}' is not a dictionary{place}"
                ));
                continue;
            };
            written.stamp(&mut body);
            self.extensions
                .push((id, Declaration { body: split_functions(body).0, origin: origin.clone() }));
        }
    }
}

/// Turns `file.managed: [..]` into `file: [.., managed]`. Also gives a key whose module came twice.
fn split_functions(body: Map) -> (Map, Option<String>) {
    let (mut plain, mut dotted, mut repeated) = (Map::new(), Map::new(), None);
    for (key, items) in body {
        let call =
            key.as_str().filter(|key| !key.starts_with('_')).and_then(|key| key.split_once('.'));
        match (call, items) {
            (Some((module, function)), Value::List(mut items)) => {
                items.push(function.into());
                if plain.contains_key(module) || dotted.insert(module, items).is_some() {
                    repeated = Some(python::str(&key));
                }
            }
            (_, items) => _ = plain.insert(key, items),
        }
    }
    repeated = repeated
        .or_else(|| dotted.keys().find(|module| plain.contains_key(*module)).map(python::str));
    plain.extend(dotted);
    (plain, repeated)
}
