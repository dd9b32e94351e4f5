//! Tools for the authors of state files.

mod banner;
mod formats;
mod tree;

use std::fs;

use saltire_render::{File, Source};
use saltire_value::{Map, Value, python};

use super::defaults::merged;
use crate::files::Client;
use crate::function::{Function, Kwargs, Named, Signature};
use crate::{Context, Error, Result, function, functions};

pub fn functions() -> Vec<Function<Context>> {
    functions![
        renderer,
        update,
        merge,
        merge_all,
        boolstr,
        banner::banner,
        formats::serialize,
        formats::deserialize,
        tree::file_exists,
        tree::dir_exists,
        tree::path_exists,
        tree::findup
    ]
}

/// Renders the file at `path`, or the text `string`, and returns the data or the text.
///
/// The pipe is that of its `#!` line, or else `default_renderer`. Other keywords, and the entries
/// of `context`, become variables. A file that does not exist gives an empty dict.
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
    let extra: Option<Map> = given.take("context")?;
    given.0.extend(extra.unwrap_or_default());
    let [path, string] = [path, string].map(|text| text.filter(|text| !text.is_empty()));
    let (name, file) = match (path, string) {
        (Some(path), None) => {
            let local = Client::new(context, Some(saltenv.clone())).cache(&path)?;
            let Some(local) = local.filter(|local| local.is_file()) else {
                tracing::error!("Template does not exist: {path}");
                return Ok(Map::new().into());
            };
            let content = fs::read(&local).map_err(Error::on(&local))?;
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

/// Merges the dict `upd` into `dest`, and returns that. In a template, `dest` itself changes.
#[function(quick)]
fn update(
    dest: Value,
    upd: Value,
    #[default(true)] recursive_update: Value,
    #[default(false)] merge_lists: Value,
) -> Result<Value> {
    merged("slsutil.update", &[dest, upd, recursive_update, merge_lists])
}

/// The dict `obj_b` merged over a copy of `obj_a`.
///
///     smart, recurse    dicts merge at every depth; so do lists, with merge_lists=True
///     overwrite         each entry of obj_b replaces that of obj_a whole
///     list              an entry of obj_a that obj_b has too becomes a list of both values
#[function(quick)]
fn merge(
    obj_a: Value,
    obj_b: Value,
    #[default("smart")] strategy: Value,
    #[default("yaml")] renderer: Value,
    #[default(false)] merge_lists: Value,
) -> Result<Value> {
    merged("slsutil.merge", &[obj_a, obj_b, strategy, renderer, merge_lists])
}

/// Merges a list of dicts, from first to last, as `slsutil.merge` does two.
#[function(quick)]
fn merge_all(
    lst: Value,
    #[default("smart")] strategy: Value,
    #[default("yaml")] renderer: Value,
    #[default(false)] merge_lists: Value,
) -> Result<Value> {
    merged("slsutil.merge_all", &[lst, strategy, renderer, merge_lists])
}

/// The word `true` or `false` for a value, or the words given under those names.
#[function(quick)]
fn boolstr(value: bool, words: Named<Words>) -> Result<Value> {
    let mut words = words.keywords;
    words.take(&value.to_string())
}

struct Words;

impl Signature for Words {
    const NAMES: &str = "true false";
    const TAKES_OTHERS: bool = false;

    fn default(name: &str) -> Value {
        name.into()
    }
}
