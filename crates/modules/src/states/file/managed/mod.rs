//! `file.managed`: from its arguments to the file that they describe.

mod check;
mod compare;
mod content;
mod inline;
mod origin;
mod placement;
mod wanted;

use std::path::Path;

use saltire_value::{Map, Value, list};

use self::check::Check;
use self::compare::Display;
use self::inline::Inline;
pub(super) use self::placement::Placement;
use self::wanted::{FolderMode, Supply, Wanted};
use super::arguments::{Owners, REFUSED, on_path, screen};
use super::edit::Accumulators;
use crate::Result;
use crate::error::fail;
use crate::files::{Permissions, Verification};
use crate::function;
use crate::function::{Kwargs, Parameters};
use crate::states::{Report, State};

/// The arguments that `file.recurse` has too, and applies to each of its files.
#[derive(Parameters)]
pub(super) struct Options {
    template: Option<String>,
    context: Option<Value>,
    defaults: Option<Value>,
    #[default(true)]
    pub(super) replace: bool,
    #[default(true)]
    create: bool,
    #[default("")]
    backup: Option<Value>,
    #[default(true)]
    keep_source: bool,
    #[default(true)]
    follow_symlinks: bool,
    display: Display,
}

impl Options {
    fn engine(&self) -> Option<&str> {
        self.template.as_deref().filter(|engine| !engine.is_empty())
    }

    /// `context` over `defaults`.
    fn variables(&self) -> Result<Map> {
        let context = match &self.context {
            None => Map::new(),
            Some(Value::Map(context)) => context.clone(),
            Some(_) => return fail("Context must be formed as a dict"),
        };
        let mut variables = match self.defaults.as_ref().filter(|given| given.is_truthy()) {
            None => Map::new(),
            Some(Value::Map(defaults)) => defaults.clone(),
            Some(_) => return fail("Defaults must be formed as a dict"),
        };
        variables.extend(context);
        Ok(variables)
    }

    /// The same, with what `file.accumulated` has gathered for the file.
    fn variables_for(&self, state: &State, name: &str) -> Result<Map> {
        let mut variables = self.variables()?;
        if let Some(gathered) = state.memo::<Accumulators>().for_template(name) {
            variables.insert("accumulator", gathered);
        }
        // A Python template has them in one dict.
        Ok(if self.engine() == Some("py") {
            Map::from_iter([("context", variables)])
        } else {
            variables
        })
    }

    /// The arguments that no parameter took. A template sees them, and nothing else does.
    pub(super) fn leftovers(&self, mut kwargs: Kwargs) -> Map {
        screen(&mut kwargs);
        if self.engine().is_some() {
            return kwargs.0;
        }
        kwargs.warn_unused();
        Map::new()
    }
}

/// Whether a mode is `keep`: that of the source.
pub(super) fn is_keep(mode: &Value) -> bool {
    mode.as_str().is_some_and(|mode| mode.eq_ignore_ascii_case("keep"))
}

#[derive(Parameters)]
struct Given {
    source: Option<Value>,
    trust: Verification,
    owners: Owners,
    mode: Option<Value>,
    attrs: Option<String>,
    #[default(false)]
    makedirs: bool,
    dir_mode: Option<Value>,
    inline: Inline,
    check: Check,
    options: Options,
}

/// Gives a file its content, its owner and its mode. The content is replaced all at once, and
/// nobody can read it who may not read the finished file.
///
/// It comes from `contents`, `contents_pillar` or `contents_grains`, or from a `source`: a
/// `salt://` or `http(s)://` URL or a local path, or the first that exists of a list of them. One on
/// the web needs `source_hash` (a hash, or a file of hashes), `use_etag` or `skip_verify`.
///
/// With `template: jinja` the content is rendered, with the variables in `context` and `defaults`.
/// `check_cmd` is run with the path of a trial copy, and must succeed before the file is changed.
/// `mode: keep` takes the source's mode, and `replace: False` leaves existing content alone.
///
///     /etc/nginx/nginx.conf:
///       file.managed:
///         - source: salt://nginx/nginx.conf
///         - template: jinja
///         - mode: '0644'
#[function(refuses = REFUSED)]
fn managed(state: &State, name: String, given: Given, kwargs: Kwargs) -> Result<Report> {
    let has_file_mode = kwargs.0.contains_key("file_mode");
    on_path(&name, |name| {
        let report = Report::settle(manage(state, name, given, kwargs))?;
        let warning = "The 'file_mode' argument will be ignored.  Please use 'mode' instead to set \
                       file permissions.";
        Ok(if has_file_mode { report.with("warnings", list![warning]) } else { report })
    })
}

fn manage(state: &State, name: &str, given: Given, mut kwargs: Kwargs) -> Result<Report> {
    let Given { source, trust, owners, mode, attrs, makedirs, dir_mode, inline, check, options } =
        given;
    if name.is_empty() {
        return fail("Destination file name is required");
    }
    // An empty list of sources is no fault if the file is there.
    let is_lacking = |source: &Value| source.as_list().is_some() && !Path::new(name).exists();
    let source = source.filter(|source| source.is_truthy() || is_lacking(source));
    let keeps_mode = mode.as_ref().is_some_and(is_keep);
    inline.rule_out(source.is_some(), keeps_mode)?;
    let supply = match source {
        Some(sources) => Supply::Source { sources, trust },
        None => inline.content(state, name, &options)?.map_or(Supply::Nothing, Supply::Inline),
    };
    let owners = owners.or_alias(&mut kwargs);
    let wanted = Wanted {
        state,
        name,
        supply,
        permissions: owners.permissions(state, mode.as_ref().filter(|_| !keeps_mode))?,
        keeps_mode,
        attrs,
        makedirs,
        dir_mode: FolderMode::parse(dir_mode)?,
        check,
        leftovers: &options.leftovers(kwargs),
        options: &options,
    };
    wanted.run()
}

/// Manages files that share all their arguments but their names and their sources on the file server.
pub(super) struct Batch<'a> {
    pub(super) state: &'a State,
    pub(super) permissions: &'a Permissions,
    pub(super) keeps_mode: bool,
    pub(super) options: &'a Options,
    pub(super) leftovers: &'a Map,
}

impl Batch<'_> {
    pub(super) fn manage(&self, name: &str, url: &str) -> Result<Report> {
        let Self { state, permissions, keeps_mode, options, leftovers } = *self;
        let wanted = Wanted {
            state,
            name,
            supply: Supply::Source { sources: url.into(), trust: Verification::by_hash(None) },
            permissions: permissions.clone(),
            keeps_mode,
            attrs: None,
            makedirs: true,
            dir_mode: FolderMode::LikeFile,
            check: Check::default(),
            options,
            leftovers,
        };
        wanted.run()
    }
}
