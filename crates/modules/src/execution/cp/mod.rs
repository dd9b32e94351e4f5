//! Files from the file server and from `salt-cp`, and files for the master.

mod push;
mod receive;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use saltire_value::{Map, Value, map, python};

use super::templating::Templating;
use crate::error::warn_unused;
use crate::files::{
    self, Checksum, Client, Download, FileHash, Listing, Origin, Selection, Source,
};
use crate::function::{Function, Kwargs, Named, Signature};
use crate::{Context, Error, Result, function, functions};

pub fn functions() -> Vec<Function<Context>> {
    functions![
        get_file,
        get_dir,
        get_file_str,
        get_template,
        get_url,
        cache_file,
        cache_files,
        cache_dir,
        is_cached,
        hash_file,
        envs,
        list_master,
        list_master_dirs,
        list_master_symlinks,
        list_states,
        push::push,
        push::push_dir,
        receive::recv,
        receive::recv_chunked,
    ]
}

/// Copies a `salt://` file to `dest`, which changes only once the whole file has matched its hash.
///
/// Returns the path written; `''` if there is no such file; or `False` if the folder of `dest` is
/// missing and `makedirs` is not set. `gzip`, from 1 to 9, compresses the transfer. With
/// `template=jinja`, the two paths are rendered first; the file is not.
///
///     salt '*' cp.get_file salt://motd /etc/motd
#[function]
fn get_file(
    context: &Context,
    path: String,
    dest: String,
    saltenv: Option<String>,
    #[default(false)] makedirs: bool,
    options: Named<Transfer>,
) -> Result<Value> {
    let (client, [path, dest]) = Transfer::prepare(context, saltenv, [path, dest], options)?;
    let Some(source) = client.locate(&path) else {
        return if Path::new(&path).is_file() { Err(not_served(&path)) } else { Ok("".into()) };
    };
    if dest.is_empty() {
        return Ok(client.cache_source(&source)?.map(text).unwrap_or_default().into());
    }
    let Some(hash) = client.hash(&source)? else { return Ok("".into()) };
    let mut dest = PathBuf::from(dest);
    if dest.is_dir() || text(&dest).ends_with('/') {
        dest.push(source.path.rsplit('/').next().unwrap_or_default());
    }
    place(&client, &source, hash, &dest, makedirs)
}

/// Copies a `salt://` folder into `dest`, and returns the paths written.
///
///     salt '*' cp.get_dir salt://nginx/sites /etc/nginx
#[function]
fn get_dir(
    context: &Context,
    path: String,
    dest: String,
    saltenv: Option<String>,
    options: Named<Transfer>,
) -> Result<Vec<String>> {
    let (client, [path, dest]) = Transfer::prepare(context, saltenv, [path, dest], options)?;
    let folder = folder_of(&client, &path)?;
    let above = folder.rfind('/').map_or(0, |slash| slash + 1);
    let local = |name: &str| format!("{dest}/{}", &name[above..]);
    let mut written = Vec::new();
    for name in client.list_under(Listing::Files, &folder)? {
        let (source, dest) = (client.listed(&name), local(&name));
        let placed =
            client.hash(&source)?.map(|hash| place(&client, &source, hash, dest.as_ref(), true));
        if !placed.transpose()?.is_some_and(|path| path.is_truthy()) {
            return Err(Error::Execution(format!(
                "salt://{name} is listed, but cannot be fetched"
            )));
        }
        written.push(dest);
    }
    for name in client.list_under(Listing::EmptyDirs, &folder)? {
        make_folder(local(&name).as_ref())?;
        written.push(local(&name));
    }
    written.sort();
    Ok(written)
}

/// Renders the file at `path` into `dest`, which only its owner may then read, and returns `dest`.
///
/// Other keywords, and the entries of `context`, become variables. Returns `''` if there is no such
/// file, or if the folder of `dest` is missing and `makedirs` is not set.
///
///     salt '*' cp.get_template salt://motd.jinja /etc/motd
#[function]
fn get_template(
    context: &Context,
    path: String,
    dest: String,
    #[default("jinja")] template: String,
    saltenv: Option<String>,
    #[default(false)] makedirs: bool,
    kwargs: Kwargs,
) -> Result<String> {
    let client = Client::new(context, saltenv);
    let Some(local) = client.cache(&path)?.filter(|local| local.exists()) else {
        return Ok(String::new());
    };
    let content =
        Templating::with_engine(template).with_variables(kwargs)?.file(&client, &path, &local)?;
    let cachedir = &context.config.cachedir;
    let (dest, makedirs) = match local.strip_prefix(cachedir.join("files")) {
        _ if !dest.is_empty() => (PathBuf::from(dest), makedirs),
        Ok(served) => (cachedir.join("extrn_files").join(served), true),
        Err(_) => return Err(Error::Invocation("Only a salt:// template needs no 'dest'".into())),
    };
    if !ready_folder_for(&dest, makedirs)? {
        return Ok(String::new());
    }
    files::replace(&dest, Some(0o600), |file| file.write_all(&content).map_err(Error::on(&dest)))?;
    Ok(text(dest))
}

struct Transfer;

impl Signature for Transfer {
    const NAMES: &str = "template gzip";
}

impl Transfer {
    fn prepare(
        context: &Context,
        saltenv: Option<String>,
        [path, dest]: [String; 2],
        options: Named<Self>,
    ) -> Result<(Client<'_>, [String; 2])> {
        let (mut client, mut given) = (Client::new(context, saltenv), options.keywords);
        let paths = match Templating::take(context, &mut given)? {
            Some(template) => [
                template.argument(&client, "path", path)?,
                template.argument(&client, "dest", dest)?,
            ],
            None => [path, dest],
        };
        client.gzip = match given.0.get("gzip") {
            Some(Value::Bool(_)) => given.flag("gzip", false).into(),
            _ => given.take::<Option<i64>>("gzip")?.unwrap_or(0).clamp(0, 9) as u32,
        };
        given.warn_unused();
        Ok((client, paths))
    }
}

fn place(
    client: &Client,
    source: &Source,
    hash: FileHash,
    dest: &Path,
    makedirs: bool,
) -> Result<Value> {
    if !ready_folder_for(dest, makedirs)? {
        return Ok(false.into());
    }
    Ok(if client.download(source, hash, dest)? { text(dest) } else { String::new() }.into())
}

/// The content of a file, as text, or `False` if there is no such file.
#[function]
fn get_file_str(context: &Context, path: String, saltenv: Option<String>) -> Result<Value> {
    let cached = Client::new(context, saltenv).cache(&path)?;
    let Some(content) = cached.and_then(|cached| fs::read(cached).ok()) else {
        return Ok(false.into());
    };
    let undecodable = |cause| Error::Exception(format!("UnicodeDecodeError: {path}: {cause}"));
    String::from_utf8(content).map(Value::from).map_err(undecodable)
}

/// Fetches a `salt://` or `http(s)://` file to the minion's cache, and returns its path there, or
/// `False`. A cached file that has the hash `source_hash` is not downloaded again.
#[function]
fn cache_file(
    context: &Context,
    path: String,
    saltenv: Option<String>,
    source_hash: Option<String>,
    #[default(true)] verify_ssl: bool,
    #[default(false)] use_etag: bool,
) -> Result<Value> {
    let client = Client::new(context, saltenv);
    let expected = hash_hint(source_hash);
    let download = Download { expected: expected.as_ref(), verify_ssl, use_etag };
    let cached = client.cache_with(&path, &download)?;
    if cached.is_none() {
        tracing::error!("Unable to cache file '{path}' from saltenv '{}'.", client.saltenv);
    }
    Ok(path_or_false(cached))
}

fn hash_hint(source_hash: Option<String>) -> Option<Checksum> {
    Checksum::from_hex(source_hash?.rsplit('=').next()?)
}

/// Fetches a `salt://` or `http(s)://` file to `dest`, or by default to the minion's cache, and
/// returns the path written. With `dest=None`, it returns the file's text instead.
///
///     salt '*' cp.get_url https://example.com/motd /etc/motd
#[function]
fn get_url(
    context: &Context,
    path: String,
    #[default("")] dest: Option<String>,
    saltenv: Option<String>,
    #[default(false)] makedirs: bool,
    source_hash: Option<String>,
) -> Result<Value> {
    let client = Client::new(context, saltenv);
    let (origin, mut content) = (Origin::of(&path), Vec::new());
    let mut dest = match dest {
        None if origin == Origin::Web => {
            return client
                .read_from_web(&path, &mut content)
                .map(|()| Value::text_or_bytes(content));
        }
        None => return get_file_str(context, path, Some(client.saltenv)),
        Some(dest) if !dest.is_empty() && matches!(origin, Origin::Web | Origin::Server) => {
            PathBuf::from(dest)
        }
        Some(_) => {
            let expected = hash_hint(source_hash);
            let download = Download { expected: expected.as_ref(), ..Download::default() };
            return client.cache_with(&path, &download).map(path_or_false);
        }
    };
    if dest.is_dir() || text(&dest).ends_with('/') {
        let last = path.splitn(4, '/').nth(3);
        let last = last.and_then(|rest| rest.rsplit('/').next()).filter(|last| !last.is_empty());
        dest.push(last.unwrap_or("index.html"));
    }
    if let Some(source) = client.locate(&path) {
        let Some(hash) = client.hash(&source)? else { return Ok(false.into()) };
        return place(&client, &source, hash, &dest, makedirs);
    }
    if !ready_folder_for(&dest, makedirs)? {
        return Ok("".into());
    }
    if !hash_hint(source_hash).is_some_and(|expected| expected.is_of(&dest)) {
        files::replace(&dest, None, |file| client.read_from_web(&path, file))?;
    }
    Ok(text(dest).into())
}

/// Does `cp.cache_file` for each of `paths`: a list, or text with commas between them.
#[function]
fn cache_files(context: &Context, paths: Value, saltenv: Option<String>) -> Result<Vec<Value>> {
    let client = Client::new(context, saltenv);
    let urls: Vec<_> = match paths {
        Value::List(urls) => urls.iter().map(python::str).collect(),
        urls => python::str(&urls).split(',').map(str::to_owned).collect(),
    };
    urls.iter().map(|url| client.cache(url).map(path_or_false)).collect()
}

/// Fetches a `salt://` folder to the minion's cache, and returns the paths there.
///
/// `include_pat` and `exclude_pat` are globs, or regular expressions after `E@`, or lists of them.
#[function]
fn cache_dir(
    context: &Context,
    path: String,
    saltenv: Option<String>,
    #[default(false)] include_empty: bool,
    include_pat: Option<Value>,
    exclude_pat: Option<Value>,
) -> Result<Vec<String>> {
    let client = Client::new(context, saltenv);
    let folder = folder_of(&client, &path)?;
    let selection = Selection::new(include_pat.as_ref(), exclude_pat.as_ref())?;
    let mut cached = Vec::new();
    for name in client.list_under(Listing::Files, &folder)? {
        if selection.takes(&name)? {
            cached.extend(client.cache_source(&client.listed(&name))?.map(text));
        }
    }
    if include_empty {
        for name in client.list_under(Listing::EmptyDirs, &folder)? {
            let path = client.cache_path(&client.listed(&name))?;
            client.make_cache_folder(&path)?;
            cached.push(text(path));
        }
    }
    Ok(cached)
}

/// The path of a file in the minion's cache, or `''` if it is not there.
#[function]
fn is_cached(context: &Context, path: String, saltenv: Option<String>) -> String {
    Client::new(context, saltenv).cached(&path).map(text).unwrap_or_default()
}

/// The hash of a `salt://` file, by the server's `hash_type`, or of a local one, by the minion's.
#[function]
fn hash_file(context: &Context, path: String, saltenv: Option<String>) -> Result<Value> {
    let describe = |FileHash { hash_type, hsum }| (hash_type, hsum);
    let client = Client::new(context, saltenv);
    if let Some(source) = client.locate(&path) {
        let hash = client.hash(&source)?.map(describe);
        return Ok(hash.map_or("".into(), |(kind, hsum)| {
            map! { "hash_type" => kind, "hsum" => hsum }.into()
        }));
    }
    if !Path::new(&path).is_file() {
        return Ok(vec![Map::new().into(), Value::Null].into());
    }
    let hash = files::hash_file(context.config.hash_type, path.as_ref());
    let (kind, hsum) = hash.map(describe).map_err(Error::on(Path::new(&path)))?;
    Ok(map! { "hsum" => hsum, "hash_type" => kind }.into())
}

/// The file server's environments.
#[function]
fn envs(context: &Context) -> Result<Vec<String>> {
    context.services.files.environments()
}

/// The files on the file server whose paths start with `prefix`.
#[function]
fn list_master(
    context: &Context,
    saltenv: Option<String>,
    #[default("")] prefix: String,
) -> Result<Vec<String>> {
    context.services.files.list(Listing::Files, &Client::new(context, saltenv).saltenv, &prefix)
}

/// The folders on the file server whose paths start with `prefix`.
#[function]
fn list_master_dirs(
    context: &Context,
    saltenv: Option<String>,
    #[default("")] prefix: String,
) -> Result<Vec<String>> {
    context.services.files.list(Listing::Dirs, &Client::new(context, saltenv).saltenv, &prefix)
}

/// The links on the file server whose paths start with `prefix`, and where they point.
#[function]
fn list_master_symlinks(
    context: &Context,
    saltenv: Option<String>,
    #[default("")] prefix: String,
) -> Result<Map> {
    context.services.files.symlinks(&Client::new(context, saltenv).saltenv, &prefix)
}

/// The names of the state files on the file server.
#[function]
fn list_states(context: &Context, saltenv: Option<String>) -> Result<Value> {
    let paths = list_master(context, saltenv, String::new())?;
    let stems = paths
        .iter()
        .filter_map(|path| path.strip_suffix("/init.sls").or(path.strip_suffix(".sls")));
    Ok(stems.map(|stem| stem.replace('/', ".")).collect::<BTreeSet<_>>().into_iter().collect())
}

/// The folder that `url` names, with no slash at its end.
fn folder_of(client: &Client, url: &str) -> Result<String> {
    let source = client.locate(url).ok_or_else(|| not_served(url))?;
    if source.saltenv != client.saltenv {
        warn_unused("?saltenv=");
    }
    Ok(source.path.trim_end_matches('/').to_owned())
}

fn not_served(path: &str) -> Error {
    Error::Exception(format!("MinionError: Unsupported path: {path}"))
}

fn make_folder(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder).map_err(Error::on(folder))
}

/// Says whether the folder of `dest` is there. With `makedirs`, it is made first.
fn ready_folder_for(dest: &Path, makedirs: bool) -> Result<bool> {
    let folder = dest.parent().unwrap_or(dest);
    if makedirs { make_folder(folder).map(|()| true) } else { Ok(folder.is_dir()) }
}

fn path_or_false(path: Option<PathBuf>) -> Value {
    path.map_or(false.into(), |path| text(path).into())
}

fn text(path: impl AsRef<Path>) -> String {
    path.as_ref().to_string_lossy().into_owned()
}
