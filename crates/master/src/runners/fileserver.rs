//! What the master serves under `salt://`. The backend `roots` reads the disk at each request, and
//! so has neither caches nor locks.

use saltire_config::Backend;
use saltire_modules::files::{FileServer, Files, Listing};
use saltire_modules::function::{Function, Items, Kwargs, Parameters};
use saltire_modules::git::{self, Mirror, Use};
use saltire_modules::{Error, Result, function, functions};
use saltire_value::pattern::Glob;
use saltire_value::{Map, Value, list, map};

use super::{Context, failed};

pub fn functions() -> Vec<Function<Context>> {
    functions![
        envs,
        file_list,
        dir_list,
        empty_dir_list,
        symlink_list,
        update,
        clear_cache,
        clear_file_list_cache,
        lock,
        clear_lock,
    ]
}

/// The backends that are named, or all but those that are named with a `-` in front.
fn backends(context: &Context, Items(names): Items) -> Result<Vec<Backend>> {
    let configured = &context.config.fileserver_backend;
    let parse = |name: &str| {
        name.parse().ok().filter(|backend| configured.contains(backend)).ok_or_else(|| {
            Error::Invocation(format!("backend={name} is not one of `fileserver_backend`"))
        })
    };
    let Some(removed) = names.iter().map(|it| it.strip_prefix('-')).collect::<Option<Vec<_>>>()
    else {
        return names.iter().map(|name| parse(name)).collect();
    };
    let removed = removed.into_iter().map(parse).collect::<Result<Vec<_>>>()?;
    Ok(configured.iter().copied().filter(|backend| !removed.contains(backend)).collect())
}

fn server(context: &Context, backend: Items) -> Result<FileServer> {
    Ok(FileServer::new(&context.config).limited_to(backends(context, backend)?))
}

/// The remotes of `gitfs`, if that is among the backends.
fn mirrors(context: &Context, backend: Items) -> Result<Vec<Mirror>> {
    let has_gitfs = backends(context, backend)?.contains(&Backend::Gitfs);
    Ok(if has_gitfs { Use::Files.mirrors(&context.config) } else { Vec::new() })
}

/// Fetches all that can be fetched, and then fails if any could not.
pub(super) fn fetch(mirrors: &[Mirror]) -> Result<Vec<bool>> {
    let results = git::update_all(mirrors);
    git::catch_up();
    let errors = results.iter().filter_map(|result| Some(result.as_ref().err()?.to_string()));
    let errors = errors.collect::<Vec<_>>().join("\n");
    if errors.is_empty() { results.into_iter().collect() } else { Err(failed(errors)) }
}

#[derive(Parameters)]
struct Environment {
    #[default("base")]
    saltenv: String,
    backend: Items,
}

impl Environment {
    fn list(self, context: &Context, listing: Listing) -> Result<Vec<String>> {
        server(context, self.backend)?.list(listing, &self.saltenv, "")
    }
}

/// Lists the environments, or with `sources`, the backends that have them.
#[function]
fn envs(context: &Context, backend: Items, #[default(false)] sources: bool) -> Result<Vec<String>> {
    if !sources {
        return server(context, backend)?.environments();
    }
    let mut names: Vec<_> = backends(context, backend)?.iter().map(Backend::to_string).collect();
    names.sort();
    Ok(names)
}

/// Lists an environment's files.
#[function]
fn file_list(context: &Context, environment: Environment) -> Result<Vec<String>> {
    environment.list(context, Listing::Files)
}

/// Lists an environment's folders.
#[function]
fn dir_list(context: &Context, environment: Environment) -> Result<Vec<String>> {
    environment.list(context, Listing::Dirs)
}

/// Lists an environment's empty folders.
#[function]
fn empty_dir_list(context: &Context, environment: Environment) -> Result<Vec<String>> {
    environment.list(context, Listing::EmptyDirs)
}

/// An environment's links, and where each points.
#[function]
fn symlink_list(context: &Context, environment: Environment) -> Result<Map> {
    server(context, environment.backend)?.symlinks(&environment.saltenv, "")
}

/// Fetches the remotes of `gitfs` now. It fails if one cannot be fetched.
///
/// `remotes` picks some of them, by URL or by `name`.
#[function]
fn update(context: &Context, backend: Items, mut kwargs: Kwargs) -> Result<bool> {
    let Items(picked) = kwargs.take("remotes")?;
    kwargs.warn_unused();
    let mut mirrors = mirrors(context, backend)?;
    if let Some(name) =
        picked.iter().find(|name| !mirrors.iter().any(|it| it.remote.is_called(name)))
    {
        return Err(failed(format!("There is no gitfs remote '{name}'")));
    }
    mirrors.retain(|it| picked.is_empty() || picked.iter().any(|name| it.remote.is_called(name)));
    fetch(&git::distinct(mirrors)).map(|_| true)
}

/// Removes the copies of the remotes of `gitfs`. They are fetched anew when next they are read.
#[function]
fn clear_cache(context: &Context, backend: Items) -> Result<Value> {
    let mirrors = mirrors(context, backend)?;
    mirrors.iter().try_for_each(Mirror::clear)?;
    git::catch_up();
    if mirrors.is_empty() {
        return Ok("No cache was cleared".into());
    }
    Ok(map! { "cleared" => list!["The gitfs fileserver cache was successfully cleared"] }.into())
}

/// Clears the cached lists of files, and names them. No list can be stale, for any `saltenv`.
#[function]
fn clear_file_list_cache(
    context: &Context,
    _saltenv: Option<Value>,
    backend: Items,
) -> Result<Map> {
    backends(context, backend).map(|_| Map::new())
}

/// Holds back updates from the remotes of `gitfs`, or from those whose URLs match the glob `remote`.
#[function]
fn lock(context: &Context, backend: Items, remote: Option<String>) -> Result<Value> {
    let locked = hold(mirrors(context, backend)?, remote, true)?;
    Ok(if locked.is_empty() {
        "No locks were set".into()
    } else {
        map! { "locked" => locked }.into()
    })
}

/// Undoes `fileserver.lock`.
#[function]
fn clear_lock(context: &Context, backend: Items, remote: Option<String>) -> Result<Value> {
    let cleared = hold(mirrors(context, backend)?, remote, false)?;
    if cleared.is_empty() {
        return Ok("No locks were removed".into());
    }
    Ok(map! { "cleared" => cleared }.into())
}

/// Says what it has changed.
fn hold(mirrors: Vec<Mirror>, remote: Option<String>, is_held: bool) -> Result<Vec<String>> {
    let (glob, mut changes) = (Glob::new(remote.as_deref().unwrap_or("*")), Vec::new());
    for mirror in mirrors.iter().filter(|mirror| glob.matches(mirror.url())) {
        if mirror.hold(is_held)? {
            let verb = if is_held { "Set" } else { "Removed" };
            changes.push(format!("{verb} update lock for gitfs remote '{}'", mirror.url()));
        }
    }
    Ok(changes)
}
