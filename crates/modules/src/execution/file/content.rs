//! Reading, writing, hashing and comparing what files hold.

use std::fs::{self, File, OpenOptions};
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use saltire_value::pattern::{Flags, Glob};
use saltire_value::{Map, Value, python};

use crate::files::edit::{Document, Reading, append_lines, split_lines, strip_start};
use crate::files::{Checksum, Client, Download, Times, diff, expand_user, paths};
use crate::function::{Args, Arguments, Function, Kwargs, Parameters};
use crate::{Context, Error, Result, function, functions};

pub(super) fn functions() -> Vec<Function<Context>> {
    functions![
        append,
        check_hash,
        contains,
        contains_glob,
        contains_regex,
        get_diff,
        get_hash,
        get_sum,
        grep,
        prepend,
        read,
        seek_read,
        touch,
        truncate,
        write,
    ]
}

/// Returns what a file holds, as text or with `binary` as bytes.
#[function]
fn read(path: String, #[default(false)] binary: bool) -> Result<Value> {
    let content = fs::read(&path).map_err(Error::on(path.as_ref()))?;
    if binary {
        return Ok(Value::Bytes(content));
    }
    let doing = format!("{path} is not UTF-8, and needs binary=True");
    String::from_utf8(content).map(Value::from).map_err(Error::during(doing))
}

/// Returns at most `size` bytes of a file, from `offset` on.
#[function]
fn seek_read(path: String, size: i64, offset: i64) -> Result<Value> {
    let (path, size, offset) = (expand_user(&path), count("size", size)?, count("offset", offset)?);
    let mut content = Vec::new();
    let mut file = File::open(&path).map_err(Error::on(path.as_ref()))?;
    let read = file.seek(SeekFrom::Start(offset));
    read.and_then(|_| file.take(size).read_to_end(&mut content))
        .map_err(Error::on(path.as_ref()))?;
    Ok(Value::Bytes(content))
}

fn count(name: &str, number: i64) -> Result<u64> {
    u64::try_from(number).map_err(|_| Error::Invocation(format!("'{name}' cannot be negative")))
}

/// The lines of a call, each with its end. `args=` is for those that look like keywords.
fn lines(Args(positional): Args, mut kwargs: Kwargs) -> Vec<String> {
    let lines = match kwargs.0.remove("args") {
        Some(Value::List(lines)) => lines,
        Some(line) => vec![line],
        None => positional,
    };
    kwargs.warn_unused();
    lines.iter().map(|line| python::str(line) + "\n").collect()
}

/// Makes the arguments the lines of a file. Give a line with `=` in it as `args=`.
#[function]
fn write(path: String, args: Args, kwargs: Kwargs) -> Result<String> {
    let (path, lines) = (expand_user(&path), lines(args, kwargs));
    Document::empty(Path::new(&path)).save(&lines.concat(), None)?;
    Ok(format!("Wrote {} lines to \"{path}\"", lines.len()))
}

/// Adds the arguments as lines to the end of a file. Give a line with `=` in it as `args=`.
#[function]
fn append(path: String, args: Args, kwargs: Kwargs) -> Result<String> {
    let (path, lines) = (expand_user(&path), lines(args, kwargs));
    append_lines(Path::new(&path), &lines.concat())?;
    Ok(format!("Wrote {} lines to \"{path}\"", lines.len()))
}

/// Adds the arguments as lines to the start of a file. Give a line with `=` in it as `args=`.
#[function]
fn prepend(path: String, args: Args, kwargs: Kwargs) -> Result<String> {
    let (path, lines) = (expand_user(&path), lines(args, kwargs));
    let document = Document::open_or_empty(Path::new(&path))?;
    document.save(&(lines.concat() + &document.text), None)?;
    Ok(format!("Prepended {} lines to \"{path}\"", lines.len()))
}

/// Makes a file if there is none, and sets its times, in seconds since 1970 or else to now.
#[function]
fn touch(name: String, atime: Option<Value>, mtime: Option<Value>) -> Result<bool> {
    let times = Times::new(atime, mtime)?;
    let name = expand_user(&name);
    if !Path::new(&name).exists() {
        OpenOptions::new()
            .append(true)
            .create(true)
            .open(&name)
            .map_err(Error::on(name.as_ref()))?;
    }
    times.set_on(name.as_ref()).map(|()| true)
}

/// Cuts a file down to `length` bytes, or fills it up with zeros.
#[function]
fn truncate(path: String, length: i64) -> Result<()> {
    let (path, length) = (expand_user(&path), count("length", length)?);
    let file = OpenOptions::new().write(true).open(&path);
    file.and_then(|file| file.set_len(length)).map_err(Error::on(path.as_ref()))
}

fn text_if_readable(path: &str) -> Option<String> {
    Some(Document::open(Path::new(&expand_user(path)), Reading::Utf8).ok()?.text)
}

/// Says whether a file holds a text, leaving out the spaces at the text's ends.
#[function]
fn contains(path: String, text: Value) -> bool {
    let wanted = python::str(&text);
    text_if_readable(&path).is_some_and(|text| {
        !text.is_empty() && text.contains(wanted.trim_matches(python::is_space))
    })
}

/// Says whether the whole of a file matches a pattern with wildcards.
#[function]
fn contains_glob(path: String, glob_expr: String) -> bool {
    text_if_readable(&path)
        .is_some_and(|text| !text.is_empty() && Glob::new(&glob_expr).matches(&text))
}

/// Says whether a regular expression matches in a line, once `lchar` is taken off its start.
#[function]
fn contains_regex(
    path: String,
    regex: String,
    #[default("")] lchar: Option<String>,
) -> Result<bool> {
    let Some(text) = text_if_readable(&path) else { return Ok(false) };
    let regex = Reading::Utf8.regex(&regex, Flags::default())?;
    for line in split_lines(&text) {
        if regex.search(strip_start(line, Some(lchar.as_deref().unwrap_or_default())))? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Runs `grep` on the files that `path` matches, and returns what `cmd.run_all` does.
///
/// Each further argument is one option of `grep`, such as `-i` or `-B2`.
#[function]
fn grep(context: &Context, path: String, pattern: String, opts: Args) -> Result<Value> {
    let mut command = vec!["grep".to_owned()];
    for option in opts.0.iter().map(python::str) {
        command.extend(shlex::split(&option).filter(|words| words.len() <= 1).ok_or_else(
            || {
                Error::Invocation(format!(
                    "Passing multiple command line arguments in a single string is not supported, \
                 please pass the following arguments separately: {option}"
                ))
            },
        )?);
    }
    let path = expand_user(&path);
    let mut files = paths::glob(&path)?;
    files.extend(files.is_empty().then(|| path.into()));
    command.extend(["-e".to_owned(), pattern, "--".to_owned()]);
    command.extend(files.iter().map(|file| file.to_string_lossy().into_owned()));
    let keyword = Map::from_iter([("python_shell", false)]);
    context.call("cmd.run_all", Arguments { positional: vec![command.into()], keyword })
}

pub(super) fn hash(path: &Path, form: &str) -> Result<String> {
    let kind = form.parse().map_err(|_| Error::Invocation(format!("Invalid hash type: {form}")))?;
    Ok(Checksum::of(kind, path).map_err(Error::on(path))?.hex)
}

/// Returns a file's hash in hex: `md5`, `sha1`, `sha224`, `sha256`, `sha384` or `sha512`.
#[function]
fn get_hash(
    path: String,
    #[default("sha256")] form: String,
    #[default(65_536)] _chunk_size: i64,
) -> Result<String> {
    hash(Path::new(&expand_user(&path)), &form)
}

/// Returns a file's hash as `file.get_hash` does, or `File not found`.
#[function]
fn get_sum(path: String, #[default("sha256")] form: String) -> Result<String> {
    let path = PathBuf::from(expand_user(&path));
    if path.is_file() { hash(&path, &form) } else { Ok("File not found".into()) }
}

/// Says whether a file has a hash, given as `type:hex`, as `type=hex`, or as hex alone.
#[function]
fn check_hash(path: String, file_hash: Value) -> Result<bool> {
    let text =
        file_hash.as_str().ok_or_else(|| Error::Invocation("hash must be a string".into()))?;
    let by_length = || Some((Checksum::kind_of_length(text.len())?.as_str(), text));
    let (form, hex) = text.split_once([':', '=']).or_else(by_length).ok_or_else(|| {
        Error::Invocation(format!(
            "Hash {text} (length: {}) could not be matched to a supported hash type. The \
             supported hash types and lengths are: {}",
            text.len(),
            Checksum::kinds()
        ))
    })?;
    Ok(hash(Path::new(&expand_user(&path)), form)? == hex)
}

#[derive(Parameters)]
struct Comparison {
    #[default(true)]
    show_filenames: bool,
    #[default(true)]
    show_changes: bool,
    #[default(false)]
    template: bool,
    source_hash_file1: Option<String>,
    source_hash_file2: Option<String>,
}

/// Returns a unified diff of two files, which may be local or on a server.
#[function]
fn get_diff(
    context: &Context,
    file1: String,
    file2: String,
    #[default("base")] saltenv: String,
    how: Comparison,
) -> Result<String> {
    let client = Client::new(context, Some(saltenv));
    let fetch = |url: &str, hash: &Option<String>| {
        let expected = hash.as_deref().map(Checksum::parse).transpose()?;
        let download = Download { expected: expected.as_ref(), ..Download::default() };
        let path = client.cache_with(url, &download)?.ok_or_else(|| client.not_found(url))?;
        let content = fs::read(&path).map_err(Error::on(path.as_ref()))?;
        let name = if how.show_filenames { path.display().to_string() } else { String::new() };
        Ok::<_, Error>((name, content))
    };
    let (old_name, old) = fetch(&file1, &how.source_hash_file1)?;
    let (new_name, new) = fetch(&file2, &how.source_hash_file2)?;
    let option = Arguments { positional: vec!["obfuscate_templates".into()], keyword: Map::new() };
    Ok(if old == new {
        String::new()
    } else if how.template && context.call("config.option", option)?.is_truthy() {
        "<Obfuscated Template>".into()
    } else if how.show_changes {
        diff::describe(&old, &new, [&old_name, &new_name])
    } else {
        "<show_changes=False>".into()
    })
}
