//! The answers that Debian's packages ask for as they are installed.

use std::io::Write;

use saltire_value::{Map, Value, list, python};

use super::push_under;
use crate::files::Client;
use crate::function::{Args, Function, Kwargs};
use crate::system::{Tool, settings};
use crate::{Context, Error, Result, function, functions};

pub fn functions() -> Vec<Function<Context>> {
    functions![get_selections, show, set, set_file, set_template]
}

#[derive(PartialEq)]
pub(crate) struct Selection {
    pub(crate) package: String,
    pub(crate) question: String,
    pub(crate) kind: String,
    pub(crate) value: String,
}

impl Selection {
    pub(crate) fn all(context: &Context) -> Result<Vec<Self>> {
        let listing = Tool::new(context, "debconf-get-selections").ask()?.checked()?;
        let parse = |line: &str| {
            let fields: Vec<_> = line.splitn(4, '\t').map(str::to_owned).collect();
            let [package, question, kind, value] = fields.try_into().ok()?;
            Some(Self { package, question, kind, value })
        };
        Ok(listing.lines().filter(|line| !line.starts_with('#')).filter_map(parse).collect())
    }

    /// As `debconf-set-selections` reads it.
    pub(crate) fn line(&self) -> Result<String> {
        let Self { package, question, kind, value } = self;
        for (argument, word) in [("package", package), ("question", question), ("type", kind)] {
            if word.is_empty() || word.starts_with('#') || word.contains(char::is_whitespace) {
                return Err(Error::Invocation(format!("'{word}' is not a valid {argument}")));
            }
        }
        settings::require_one_line("value", value)?;
        Ok(format!("{package} {question} {kind} {value}\n"))
    }
}

/// The lines may hold passwords, so they go through a private file.
pub(crate) fn feed(context: &Context, lines: &[u8]) -> Result<()> {
    let failed = || Error::during("Unable to write the selections to a temporary file");
    let mut file = tempfile::NamedTempFile::new().map_err(failed())?;
    file.write_all(lines).map_err(failed())?;
    let path = file.path().to_string_lossy();
    let output = Tool::new(context, "debconf-set-selections").words(&[&path]).run()?;
    // It passes over a line that it cannot use, with no more than a warning.
    let is_refusal = |line: &&str| line.starts_with("error:") || line.contains("skipping line");
    match output.stderr.lines().find(is_refusal) {
        Some(refusal) => Err(Error::Execution(refusal.to_owned())),
        None => output.checked().map(drop),
    }
}

/// Feeds a file, as a template if `engine` names a language. It is false if there is no such file.
pub(crate) fn feed_source(
    context: &Context,
    client: &Client,
    source: &str,
    engine: Option<&str>,
    variables: &Map,
) -> Result<bool> {
    let Some(local) = client.cache(source)?.filter(|path| path.exists()) else { return Ok(false) };
    let lines = match engine {
        Some(engine) => client.render(source, &local, engine, variables)?,
        None => std::fs::read(&local).map_err(Error::on(&local))?,
    };
    feed(context, &lines).map(|()| true)
}

/// Each package's questions, as `[question, type, answer]`. Without `fetchempty`, only those that
/// have an answer. It needs the package `debconf-utils`.
#[function]
fn get_selections(context: &Context, #[default(true)] fetchempty: bool) -> Result<Map> {
    let mut packages = Map::new();
    for Selection { package, question, kind, value } in Selection::all(context)? {
        if fetchempty || !value.is_empty() {
            push_under(&mut packages, &package, list![question, kind, value]);
        }
    }
    Ok(packages)
}

/// One package's questions, as `[question, type, answer]`.
#[function]
fn show(context: &Context, name: String) -> Result<Option<Value>> {
    Ok(get_selections(context, true)?.remove(&name))
}

/// Answers one question. Further arguments are more words of the answer.
#[function]
fn set(
    context: &Context,
    package: String,
    question: String,
    r#type: String,
    value: Value,
    extra: Args,
) -> Result<bool> {
    // The command line has made a boolean of `true`, and debconf knows it only in lower case.
    let word = |word: &Value| word.as_bool().map_or_else(|| python::str(word), |it| it.to_string());
    let value = [value].iter().chain(&extra.0).map(word).collect::<Vec<_>>().join(" ");
    let selection = Selection { package, question, kind: r#type, value };
    feed(context, selection.line()?.as_bytes()).map(|()| true)
}

/// Sets the answers in a file, such as `salt://mysql/answers`. It is false if there is no such file.
#[function]
fn set_file(
    context: &Context,
    path: String,
    #[default("base")] saltenv: String,
    kwargs: Kwargs,
) -> Result<bool> {
    kwargs.warn_unused();
    feed_source(context, &Client::new(context, Some(saltenv)), &path, None, &Map::new())
}

/// The same, for a file that is a `template`. Its variables are `defaults`, and `context` over those.
#[function]
fn set_template(
    minion: &Context,
    path: String,
    template: String,
    context: Option<Map>,
    defaults: Option<Map>,
    #[default("base")] saltenv: String,
    kwargs: Kwargs,
) -> Result<bool> {
    let variables = [Some(kwargs.0), defaults, context].into_iter().flatten().flatten().collect();
    feed_source(minion, &Client::new(minion, Some(saltenv)), &path, Some(&template), &variables)
}
