//! Tools for the authors of state files.

use std::fs;

use saltire_render::{File, Source};
use saltire_value::{Value, python};

use crate::error::os_error;
use crate::files::Client;
use crate::function::{Function, Kwargs};
use crate::{Context, Error, Result, function, functions};

pub fn functions() -> Vec<Function<Context>> {
    functions![renderer]
}

/// Renders the file at `path`, or the text `string`, and returns the data or the text.
///
/// The pipe is that of its `#!` line, or else `default_renderer`. Other keywords, and the entries
/// of `context`, become variables.
///
///     salt '*' slsutil.renderer salt://nginx/init.sls default_renderer=jinja
#[function]
fn renderer(
    context: &Context,
    path: Option<String>,
    string: Option<String>,
    #[default("jinja|yaml")] default_renderer: String,
    kwargs: Kwargs,
) -> Result<Value> {
    let mut given = kwargs;
    let saltenv = given.take::<Option<String>>("saltenv")?.unwrap_or_else(|| "base".to_owned());
    let sls = given.0.remove("sls").as_ref().map(python::str).unwrap_or_default();
    let extra: Option<saltire_value::Map> = given.take("context")?;
    given.0.extend(extra.unwrap_or_default());
    let [path, string] = [path, string].map(|text| text.filter(|text| !text.is_empty()));
    let (name, file) = match (path, string) {
        (Some(path), None) => {
            let missing = || Error::Execution(format!("There is no {path} in saltenv '{saltenv}'"));
            let local =
                Client::new(context, Some(saltenv.clone())).cache(&path)?.ok_or_else(missing)?;
            let content =
                fs::read(&local).map_err(|error| Error::Execution(os_error(&error, &local)))?;
            (path, File { local, content })
        }
        (None, Some(text)) => {
            ("<string>".to_owned(), File { local: ":string:".into(), content: text.into() })
        }
        (None, None) => return Err(Error::Invocation("Must pass path or string.".to_owned())),
        _ => return Err(Error::Invocation("Must not pass both path and string.".to_owned())),
    };
    let source = Source { saltenv: &saltenv, path: &name, file: &file };
    let document = context.renderer()?.render_pipe(&default_renderer, &source, &sls, &given.0);
    Ok(document.map_err(|error| Error::Exception(format!("SaltRenderError: {error}")))?.data)
}
