//! Listing, making and unpacking archives.

use std::path::{Path, PathBuf};
use std::{fs, thread};

use nix::unistd::{setfsgid, setfsuid};
use saltire_value::{Map, Value, map, python};

use super::cmd::split_words;
use super::templating::Templating;
use crate::accounts::find_user;
use crate::archive::zipfile::{self, Unzip};
use crate::archive::{Archive, Format, Trim};
use crate::files::{self, Checksum, Client, Download, Origin, normalize, redact};
use crate::function::{Arguments, FromArgument, Function, Items, Parameters};
use crate::{Context, Error, Result, function, functions};

pub fn functions() -> Vec<Function<Context>> {
    functions![list, is_encrypted, tar, gzip, gunzip, zip, cmd_zip, unzip, cmd_unzip]
}

#[derive(Parameters)]
struct Fetching {
    #[default("base")]
    saltenv: String,
    source_hash: Option<String>,
    #[default(false)]
    use_etag: bool,
}

impl Fetching {
    /// Lends a local copy of `url`. With `clean`, a copy in the cache is removed afterwards.
    fn read<T>(
        self,
        context: &Context,
        url: &str,
        clean: bool,
        read: impl FnOnce(Archive) -> Result<T>,
    ) -> Result<T> {
        let expected = self.source_hash.as_deref().map(Checksum::parse).transpose()?;
        let download =
            Download { expected: expected.as_ref(), use_etag: self.use_etag, verify_ssl: true };
        let (cached, shown) =
            (Client::new(context, Some(self.saltenv)).cache_with(url, &download)?, redact(url));
        let path = cached.ok_or_else(|| Error::Execution(format!("Failed to cache {shown}")))?;
        let result = read(Archive { path: &path, shown: &shown })?;
        if clean && !matches!(Origin::of(url), Origin::Local(_)) {
            fs::remove_file(&path).map_err(Error::on(&path))?;
        }
        Ok(result)
    }
}

#[derive(Parameters)]
struct Listing {
    archive_format: Option<String>,
    options: Option<String>,
    strip_components: Option<i64>,
    #[default(false)]
    clean: bool,
    #[default(false)]
    verbose: bool,
}

/// The names in the tar or zip archive at `name`, which is a path or a URL.
///
///     archive_format      tar or zip, if the name does not tell
///     options             a command that decompresses a tar archive, such as 'zstd -dc'
///     strip_components    how many folders to drop from the front of each name
///     verbose             sort them into dirs, files and links
///     clean               remove the archive from the cache afterwards
#[function]
fn list(context: &Context, name: String, listing: Listing, fetching: Fetching) -> Result<Value> {
    let fault = |message: &str| Error::Execution(message.to_owned());
    let strip = usize::try_from(listing.strip_components.unwrap_or(0))
        .map_err(|_| fault("'strip_components' must be a positive integer"))?;
    let format =
        listing.archive_format.as_deref().or_else(|| Format::guess(&name)).ok_or_else(|| {
            fault("Unable to guess archive format, please pass an 'archive_format' argument.")
        })?;
    let format = Format::named(format)?
        .ok_or_else(|| fault(&format!("Unsupported archive format '{format}'")))?;
    let list = |archive: Archive| archive.list(format, listing.options.as_deref(), strip);
    let contents = fetching.read(context, &name, listing.clean, list)?;
    if listing.verbose {
        return Ok(contents.describe().into());
    }
    let mut names: Vec<_> = contents.members().map(|(_, name)| name).collect();
    names.sort_unstable();
    Ok(names.into())
}

/// Whether the zip archive at `name` needs a password. `clean` removes it from the cache afterwards.
#[function]
fn is_encrypted(
    context: &Context,
    name: String,
    #[default(false)] clean: bool,
    fetching: Fetching,
) -> Result<bool> {
    fetching.read(context, &name, clean, zipfile::is_encrypted)
}

/// How a program is run.
#[derive(Parameters)]
struct Launch {
    template: Option<String>,
    runas: Option<String>,
}

impl Launch {
    fn render(&self, context: &Context, name: &str, text: String) -> Result<String> {
        let Some(engine) = self.template.clone() else { return Ok(text) };
        Templating::with_engine(engine).argument(&Client::new(context, None), name, text)
    }

    /// The lines that it prints, whether or not it succeeds. Its status becomes the job's.
    fn output(
        self,
        context: &Context,
        words: Vec<String>,
        cwd: Option<String>,
    ) -> Result<Vec<String>> {
        let cwd = cwd.map(|cwd| self.render(context, "cwd", cwd)).transpose()?;
        Ok(lines(&self.run(context, words, map! { "cwd" => cwd })?))
    }

    /// Each word is rendered by itself, so that no template adds a word or an option.
    fn run(self, context: &Context, words: Vec<String>, mut keyword: Map) -> Result<Map> {
        let render = |word: String| {
            let is_plain = word.starts_with('-') || !word.contains('{');
            if is_plain { Ok(word) } else { self.render(context, "cmd", word).map(operand) }
        };
        let words = words.into_iter().map(render).collect::<Result<_>>()?;
        keyword.insert("runas", self.runas);
        run(context, words, keyword)
    }

    /// Does `work` with the user's rights to files, which a thread can take on by itself.
    fn as_user<T: Send>(&self, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        let Some(name) = &self.runas else { return work() };
        let user = find_user(name)?
            .ok_or_else(|| Error::Invocation(format!("User '{name}' does not exist")))?;
        let assume = || {
            setfsgid(user.gid);
            setfsuid(user.uid);
            // These report no failure, only the id that was in force.
            if (setfsgid(user.gid), setfsuid(user.uid)) != (user.gid, user.uid) {
                return Err(Error::Execution(format!("Only root can act as '{name}'")));
            }
            work()
        };
        thread::scope(|scope| scope.spawn(assume).join())
            .unwrap_or_else(|panic| Err(Error::panicked(&*panic)))
    }
}

/// All that `cmd.run_all` says of a program. Unless `keyword` objects, stderr joins stdout.
pub(crate) fn run(context: &Context, words: Vec<String>, mut keyword: Map) -> Result<Map> {
    keyword.insert("python_shell", false);
    keyword.entry("redirect_stderr".into()).or_insert(true.into());
    let outcome =
        context.call("cmd.run_all", Arguments { positional: vec![words.into()], keyword })?;
    Ok(outcome.into_map().unwrap_or_default())
}

pub(crate) fn lines(outcome: &Map) -> Vec<String> {
    python::split_lines(outcome.get_str("stdout").unwrap_or_default()).map(str::to_owned).collect()
}

/// A path that no program takes for an option.
fn operand(path: String) -> String {
    if path.starts_with('-') { format!("./{path}") } else { path }
}

/// With each pattern replaced by what it matches. A relative one is looked for under `cwd`.
fn expand(Items(sources): Items, cwd: Option<&str>) -> Result<Vec<String>> {
    let mut paths = Vec::new();
    for source in sources {
        let base = Path::new(cwd.filter(|_| !source.starts_with('/')).unwrap_or_default());
        if !source.contains(['*', '?', '[']) {
            paths.push(source);
            continue;
        }
        let matches =
            saltire_config::glob(base, source.as_ref()).map_err(Error::during(&source))?;
        paths.extend(
            matches
                .iter()
                .map(|path| path.strip_prefix(base).unwrap_or(path).to_string_lossy().into_owned()),
        );
    }
    Ok(paths)
}

/// Runs `tar`, and returns the lines that it prints. `options` ends with `f`; `dest` is for `-C`.
///
///     salt '*' archive.tar czf /tmp/logs.tgz '/var/log/*.log,/etc/hosts'
#[function]
fn tar(
    context: &Context,
    options: String,
    tarfile: String,
    sources: Items,
    dest: Option<String>,
    cwd: Option<String>,
    launch: Launch,
) -> Result<Vec<String>> {
    if options.is_empty() {
        return Err(Error::Invocation("Tar options can not be empty".to_owned()));
    }
    let mut words: Vec<_> =
        ["tar"].into_iter().chain(options.split_whitespace()).map(str::to_owned).collect();
    words.push(operand(tarfile));
    words.extend(dest.into_iter().flat_map(|dest| ["-C".to_owned(), dest]));
    words.extend(expand(sources, cwd.as_deref())?.into_iter().map(operand));
    launch.output(context, words, cwd)
}

/// Compresses a file with `gzip`, and returns the lines that it prints. `options` is one word.
#[function]
fn gzip(
    context: &Context,
    sourcefile: String,
    launch: Launch,
    options: Option<String>,
) -> Result<Vec<String>> {
    launch.output(context, filter("gzip", options, sourcefile), None)
}

/// Decompresses a file with `gunzip`, and returns the lines that it prints. `options` is one word.
#[function]
fn gunzip(
    context: &Context,
    gzipfile: String,
    launch: Launch,
    options: Option<String>,
) -> Result<Vec<String>> {
    launch.output(context, filter("gunzip", options, gzipfile), None)
}

fn filter(program: &str, option: Option<String>, file: String) -> Vec<String> {
    let option = option.filter(|option| !option.is_empty());
    [program.to_owned()].into_iter().chain(option).chain([operand(file)]).collect()
}

/// Makes a zip archive with the program `zip`, which keeps links, and returns the lines that it prints.
#[function]
fn cmd_zip(
    context: &Context,
    zip_file: String,
    sources: Value,
    template: Option<String>,
    cwd: Option<String>,
    runas: Option<String>,
) -> Result<Vec<String>> {
    let mut words = vec!["zip".to_owned(), "-r".to_owned(), operand(zip_file)];
    let sources = Items::from_argument(sources).unwrap_or_default();
    words.extend(expand(sources, cwd.as_deref())?.into_iter().map(operand));
    Launch { template, runas }.output(context, words, cwd)
}

/// Makes a zip archive of `sources`, and returns the names in it. Links are followed.
///
/// Names are relative to `cwd`, which relative sources need. A file over 4 GiB needs `zip64`.
#[function]
fn zip(
    context: &Context,
    zip_file: String,
    sources: Value,
    template: Option<String>,
    cwd: Option<String>,
    runas: Option<String>,
    #[default(false)] zip64: bool,
) -> Result<Vec<String>> {
    let launch = Launch { template, runas };
    let zip_file = launch.render(context, "zip_file", zip_file)?;
    let sources = match sources {
        Value::Str(text) => launch.render(context, "sources", text)?.into(),
        list => list,
    };
    let sources = expand(Items::from_argument(sources).unwrap_or_default(), cwd.as_deref())?;
    if cwd.is_none() && sources.iter().any(|source| !source.starts_with('/')) {
        return Err(Error::Invocation("Relative paths require the 'cwd' parameter".to_owned()));
    }
    let base = Path::new(cwd.as_deref().unwrap_or("/"));
    if base.is_relative() {
        return Err(Error::Invocation("cwd must be absolute".to_owned()));
    }
    launch.as_user(|| {
        let mut members = Vec::new();
        sources
            .iter()
            .try_for_each(|source| gather(normalize(&base.join(source)), base, &mut members))?;
        members.retain(|(path, _)| path != Path::new(&zip_file));
        files::replace(zip_file.as_ref(), None, |out| zipfile::create(out, &members, zip64))?;
        Ok(members.into_iter().map(|(_, name)| name).collect())
    })
}

/// A path and all beneath it, each with its name in an archive. Links to folders are left out.
fn gather(path: PathBuf, base: &Path, members: &mut Vec<(PathBuf, String)>) -> Result<()> {
    let name = path.strip_prefix(base).unwrap_or(&path).to_string_lossy();
    let name = Some(name.trim_start_matches('/'))
        .filter(|name| !name.is_empty())
        .unwrap_or(".")
        .to_owned();
    if !path.is_dir() {
        members.extend(path.exists().then_some((path, name)));
        return Ok(());
    }
    let inner = fs::read_dir(&path).and_then(|entries| entries.map(|it| Ok(it?.path())).collect());
    let mut inner: Vec<_> = inner.map_err(Error::on(&path))?;
    inner.retain(|path| !(path.is_symlink() && path.is_dir()));
    inner.sort_by_cached_key(|path| path.is_dir());
    members.push((path, name + "/"));
    inner.into_iter().try_for_each(|path| gather(path, base, members))
}

#[derive(Parameters)]
pub(crate) struct Unzipping {
    pub(crate) excludes: Items,
    pub(crate) options: Option<String>,
    pub(crate) template: Option<String>,
    pub(crate) runas: Option<String>,
    #[default(false)]
    pub(crate) trim_output: Trim,
    pub(crate) password: Option<String>,
}

/// Unpacks a zip archive into `dest`, and returns the names in it. Nothing lands outside `dest`.
///
///     excludes         whole names to leave out
///     extract_perms    whether files get the modes that the archive has for them
///     trim_output      how many names to return; True is 100
#[function]
pub(crate) fn unzip(
    context: &Context,
    zip_file: String,
    dest: String,
    how: Unzipping,
    #[default(true)] extract_perms: bool,
) -> Result<Vec<String>> {
    if how.options.is_some() {
        crate::error::warn_unused("options");
    }
    let launch = Launch { template: how.template, runas: how.runas };
    let zip_file = launch.render(context, "zip_file", zip_file)?;
    let dest = launch.render(context, "dest", dest)?;
    let unzip =
        Unzip { excludes: &how.excludes.0, password: how.password.as_deref(), extract_perms };
    let names = launch.as_user(|| unzip.run(zip_file.as_ref(), dest.as_ref()))?;
    Ok(how.trim_output.with_notice(names))
}

/// Unpacks a zip archive with the program `unzip`, and returns the lines that it prints.
///
/// While it runs, any user of the host can read `password` in the list of processes.
#[function]
pub(crate) fn cmd_unzip(
    context: &Context,
    zip_file: String,
    dest: String,
    how: Unzipping,
) -> Result<Vec<String>> {
    let level = if how.password.is_some() { "quiet" } else { "debug" };
    let mut words = vec!["unzip".to_owned()];
    words.extend(how.password.into_iter().flat_map(|password| ["-P".to_owned(), password]));
    words.extend(split_words(&how.options.unwrap_or_default())?);
    words.extend([operand(zip_file), "-d".to_owned(), dest]);
    words.extend((!how.excludes.0.is_empty()).then(|| "-x".to_owned()));
    let as_pattern =
        |name: String| name.strip_prefix('-').map_or(name.clone(), |rest| format!("[\\-]{rest}"));
    words.extend(how.excludes.0.into_iter().map(as_pattern));
    let launch = Launch { template: how.template, runas: how.runas };
    let outcome = launch.run(context, words, map! { "output_loglevel" => level })?;
    if outcome.get("retcode").is_some_and(Value::is_truthy) {
        return Err(Error::Execution(lines(&outcome).join("\n")));
    }
    Ok(how.trim_output.with_notice(lines(&outcome)))
}
