//! What a process has been told about the state tree and the pillar, and by which master.
//!
//! Before a second master is believed, it is asked all that the first was, and must answer alike.
//! So a run that changes masters halfway is the run that either of them would have given.

use std::collections::{HashMap, HashSet};

use saltire_protocol::crypto::sha256_hex;
use saltire_protocol::request::{FileName, PillarRequest, Request};
use saltire_value::{Value, list, msgpack, python, to_value};

use crate::uplink::LinkError;

#[derive(Default)]
pub struct Testimony {
    statements: Vec<Statement>,
    /// Digests of the statements, so that none is kept twice.
    known: HashSet<String>,
    /// Files whose hash has been stated, so that their content need not be.
    hashed: HashSet<String>,
    /// How many of the statements each master agrees with.
    agreed: HashMap<String, usize>,
}

struct Statement {
    master: String,
    question: Request,
    gist: String,
}

impl Testimony {
    pub fn covers(request: &Request) -> bool {
        subject(request).is_some()
    }

    /// Takes `master`'s answer, if it agrees with all that the others have said. `ask` asks it.
    pub fn hear(
        &mut self,
        master: &str,
        question: Request,
        answer: &Value,
        ask: impl Fn(&Request) -> Result<Value, LinkError>,
    ) -> Result<(), LinkError> {
        let agreed = self.agreed.entry(master.to_owned()).or_default();
        for earlier in &self.statements[*agreed..] {
            let question = &earlier.question;
            if earlier.master != master && gist(question, &ask(question)?) != earlier.gist {
                return Err(LinkError::MastersDiffer {
                    subject: subject(question).unwrap_or_default(),
                    first: earlier.master.clone(),
                    second: master.to_owned(),
                });
            }
            *agreed += 1;
        }
        match &question {
            Request::FileHash(file) => _ = self.hashed.insert(url(file)),
            Request::ServeFile { file, .. } if self.hashed.contains(&url(file)) => return Ok(()),
            _ => {}
        }
        let gist = gist(&question, answer);
        if self.known.insert(digest(&list![to_value(&question).unwrap_or_default(), &gist])) {
            self.statements.push(Statement { master: master.to_owned(), question, gist });
        }
        Ok(())
    }
}

/// What a request asks about, if masters must agree on it.
fn subject(request: &Request) -> Option<String> {
    Some(match request {
        Request::FileHash(file) | Request::FileFind(file) | Request::ServeFile { file, .. } => {
            url(file)
        }
        Request::FileList(under)
        | Request::DirList(under)
        | Request::EmptyDirList(under)
        | Request::SymlinkList(under) => {
            let prefix = under.prefix.as_deref().unwrap_or_default();
            format!("the list of what is under salt://{prefix} in '{}'", under.saltenv)
        }
        Request::FileEnvs {} => "the list of environments".into(),
        Request::Pillar(PillarRequest { options, .. })
            if !options.get(PillarRequest::FOR_DAEMON).is_some_and(Value::is_truthy) =>
        {
            "the pillar".into()
        }
        _ => return None,
    })
}

fn url(FileName { path, saltenv }: &FileName) -> String {
    format!("salt://{path} in '{saltenv}'")
}

/// A digest of an answer, without what two masters with the same files may say differently.
fn gist(question: &Request, answer: &Value) -> String {
    let part = |name| answer.get(name).cloned().unwrap_or_default();
    digest(&match (question, answer) {
        (Request::FileHash(_), _) => part("hsum"),
        (Request::FileFind(_), _) => {
            part("stat").as_list().and_then(|stat| stat.first()).cloned().unwrap_or_default()
        }
        (Request::ServeFile { .. }, _) => part("data"),
        (_, Value::List(names)) => sorted(names.iter().map(python::str)),
        (Request::SymlinkList(_), Value::Map(links)) => sorted(
            links.iter().map(|(link, target)| python::repr(&list![link.clone(), target.clone()])),
        ),
        _ => answer.clone(),
    })
}

fn sorted(names: impl Iterator<Item = String>) -> Value {
    let mut names: Vec<_> = names.collect();
    names.sort();
    names.into()
}

/// As on Salt's wire, where bytes and text are one.
fn digest(value: &Value) -> String {
    sha256_hex(msgpack::to_wire(value))
}

#[cfg(test)]
mod tests {
    use saltire_value::map;

    use super::*;

    fn hash_of(path: &str) -> Request {
        Request::FileHash(FileName { path: path.into(), saltenv: "base".into() })
    }

    #[test]
    fn a_second_master_is_asked_once_what_the_first_was_and_must_agree() {
        let (mut testimony, asked) = (Testimony::default(), std::cell::Cell::new(0));
        let hash = |hsum: &str| Value::from(map! { "hsum" => hsum });
        let says = |hsum: &'static str| {
            let asked = &asked;
            move |_: &Request| {
                asked.set(asked.get() + 1);
                Ok(hash(hsum))
            }
        };
        for _ in 0..2 {
            testimony.hear("a", hash_of("x"), &hash("1"), says("1")).unwrap();
        }
        testimony.hear("b", hash_of("y"), &hash("2"), says("1")).unwrap();
        testimony.hear("b", hash_of("z"), &hash("3"), says("1")).unwrap();
        assert_eq!(asked.get(), 1);

        let error = testimony.hear("a", hash_of("x"), &hash("1"), says("2")).unwrap_err();
        let expected = "salt://z in 'base' differs between the masters b and a";
        assert!(error.to_string().starts_with(expected), "{error}");
    }
}
