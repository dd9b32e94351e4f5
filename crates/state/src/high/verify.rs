//! What makes a declaration malformed.

use saltire_value::{Value, python};

use super::{Declaration, High, argument};
use crate::Errors;
use crate::keywords::requisite_keywords;

impl High {
    pub fn faults(&self) -> Errors {
        let mut errors = Errors::new();
        for (id, declaration) in self.declarations.iter().filter(|(id, _)| !id.starts_with("__")) {
            let mut check = Check { id, declaration, errors: &mut errors };
            for (module, items) in &declaration.body {
                check.state(&python::str(module), items);
            }
        }
        errors
    }
}

struct Check<'a> {
    id: &'a str,
    declaration: &'a Declaration,
    errors: &'a mut Errors,
}

impl Check<'_> {
    fn fault(&mut self, word: &str, message: String) {
        self.errors.push(message + &self.declaration.place(word));
    }

    fn subject(&self) -> String {
        format!("'{}' in SLS '{}'", self.id, self.declaration.sls())
    }

    fn state(&mut self, module: &str, items: &Value) {
        let subject = self.subject();
        let items = match items {
            _ if module.starts_with("__") => return,
            Value::List(items) => items,
            Value::Null => {
                return self.fault(
                    module,
                    format!(
                        "ID {subject} contains a short declaration ({module}) with a trailing colon. \
                         When not passing any arguments to a state, the colon must be omitted."
                    ),
                );
            }
            _ => return self.fault(module, format!("State {subject} is not formed as a list")),
        };
        items.iter().for_each(|item| self.item(item));
        match items.iter().filter_map(Value::as_str).collect::<Vec<_>>()[..] {
            [] => self.fault(module, format!("No function declared in state {subject}")),
            [_] => {}
            ref several => self.fault(
                several[0],
                format!(
                    "Too many functions declared in state {subject}. Please choose one of the following: {}",
                    several.join(", ")
                ),
            ),
        }
    }

    fn item(&mut self, item: &Value) {
        let (id, sls, subject) = (self.id, self.declaration.sls(), self.subject());
        if let Some(function) = item.as_str().filter(|function| function.trim().contains(' ')) {
            self.fault(
                function,
                format!(
                    "The function \"{function}\" in state \"{id}\" in SLS \"{sls}\" has whitespace, a \
                     function with whitespace is not supported, perhaps this is an argument that is \
                     missing a \":\""
                ),
            );
        }
        let Some((name, value)) = argument(item) else { return };
        if name == "names" && value.as_list().is_none() {
            self.fault(
                name,
                format!("The 'names' argument in state {subject} needs to be formed as a list"),
            );
        }
        if requisite_keywords().any(|keyword| keyword == name) {
            match value.as_list() {
                Some(targets) => targets.iter().for_each(|target| self.target(name, target)),
                None => self.fault(
                    name,
                    format!("The {name} statement in state {subject} needs to be formed as a list"),
                ),
            }
            if item.as_map().is_some_and(|map| map.len() > 1) {
                self.fault(
                    name,
                    format!("Multiple dictionaries defined in argument of state {subject}"),
                );
            }
        }
    }

    fn target(&mut self, requisite: &str, target: &Value) {
        let (id, sls) = (self.id, self.declaration.sls());
        if target.as_str().is_some() {
            return;
        }
        let Some((kind, name)) =
            argument(target).filter(|_| target.as_map().is_some_and(|map| map.len() == 1))
        else {
            let target = python::str(target);
            return self.fault(
                requisite,
                format!("Requisite declaration {target} in state {id} in SLS {sls} is not formed as a single key dictionary"),
            );
        };
        if let Some((module, _)) = kind.split_once('.') {
            self.fault(
                &format!("- {kind}"),
                format!(
                    "Invalid requisite type '{kind}' in state '{id}', in SLS '{sls}'. Requisite types \
                     must not contain dots, did you mean '{module}'?"
                ),
            );
        }
        if matches!(name, Value::List(_) | Value::Map(_)) {
            let name = python::str(name);
            self.fault(
                requisite,
                format!(
                    "Illegal requisite \"{name}\" in SLS \"{sls}\", please check your syntax.\n"
                ),
            );
        }
    }
}
