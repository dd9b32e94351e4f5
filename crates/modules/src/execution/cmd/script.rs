//! Running code from a temporary file.

use std::env;
use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use saltire_value::{Map, Value, map};
use tempfile::TempPath;

use super::account;
use super::execute::{check_permitted, checked_cwd, execute};
use super::options::{Code, Options, REFUSED, Script, ScriptRetcode};
use super::text::split_words;
use crate::execution::templating::Templating;
use crate::files::Client;
use crate::function::{Kwargs, Named};
use crate::{Context, Error, Result, function};

/// Fetches the script at `source` and runs it, as `cmd.run_all` runs a command.
///
/// `source` is a `salt://` URL or an absolute path. `args` is a list, or text to split into words.
/// With `template=jinja` it is rendered first; other keywords, and the entries of `context`, are
/// its variables.
///
///     salt '*' cmd.script salt://scripts/rotate.sh 'daily --verbose'
#[function(refuses = REFUSED)]
pub(super) fn script(context: &Context, source: String, options: Named<Script>) -> Result<Map> {
    run_script(context, &source, options.keywords)
}

/// Runs a script as `cmd.script` does, and returns only its exit status.
///
/// Unless `template=None` is given, the script is first rendered with Jinja.
#[function(refuses = REFUSED)]
pub(super) fn script_retcode(
    context: &Context,
    source: String,
    options: Named<ScriptRetcode>,
) -> Result<Value> {
    Ok(run_script(context, &source, options.keywords)?.remove("retcode").into())
}

/// Writes `code` to a file, runs it with the interpreter `lang`, and returns its standard output.
///
///     salt '*' cmd.exec_code perl 'print $^V'
#[function(refuses = REFUSED)]
pub(super) fn exec_code(
    context: &Context,
    lang: String,
    code: String,
    options: Named<Code>,
) -> Result<Value> {
    Ok(exec_code_all(context, lang, code, options)?.remove("stdout").into())
}

/// Runs code as `cmd.exec_code` does, and returns all that `cmd.run_all` would.
#[function(refuses = REFUSED)]
pub(super) fn exec_code_all(
    context: &Context,
    lang: String,
    code: String,
    options: Named<Code>,
) -> Result<Map> {
    let mut given = options.keywords;
    let args = match given.take("args")? {
        Value::Null => Vec::new(),
        Value::List(args) => args,
        arg => vec![arg],
    };
    let redirect_stderr = given.flag("redirect_stderr", false);
    let options =
        Options { python_shell: false, ..Options::read(context, given, redirect_stderr)? };
    let suffix = if lang.to_lowercase().starts_with("powershell") { ".ps1" } else { "" };
    let file = stage(code.as_bytes(), &env::temp_dir(), suffix, &options)?;
    let mut words = vec![lang.into()];
    words.extend((!suffix.is_empty()).then(|| "-File".into()));
    words.push(name_of(&file).into());
    words.extend(args);
    run_staged(context, file, words, options)
}

fn run_script(context: &Context, source: &str, mut given: Kwargs) -> Result<Map> {
    let args = match given.take("args")? {
        Value::Null => Vec::new(),
        Value::List(args) => args,
        Value::Str(line) => split_words(&line)?.into_iter().map(Value::from).collect(),
        arg => vec![arg],
    };
    let client = Client::new(context, given.take("saltenv")?);
    let template = take_template(context, &mut given)?;
    let mut options = Options::read(context, given, false)?;
    let folder = options
        .cwd
        .as_deref()
        .map(checked_cwd)
        .transpose()?
        .map_or_else(env::temp_dir, PathBuf::from);
    let cached = client.cache(source)?.filter(|cached| cached.exists());
    let Some(cached) = cached else {
        context.set_retcode(i32::from(!options.ignore_retcode));
        return Ok(
            map! { "pid" => 0, "retcode" => 1, "stdout" => "", "stderr" => "", "cache_error" => true },
        );
    };
    let content = match template {
        Some(template) => template.file(&client, source, &cached)?,
        None => fs::read(&cached).map_err(Error::on(&cached))?,
    };
    let suffix = cached.extension().map(|extension| format!(".{}", extension.display()));
    let file = stage(&content, &folder, &suffix.unwrap_or_default(), &options)?;
    // A shell would take the arguments for its own.
    options.python_shell &= args.is_empty();
    let words = [name_of(&file).into()].into_iter().chain(args).collect();
    run_staged(context, file, words, options)
}

fn take_template(context: &Context, given: &mut Kwargs) -> Result<Option<Templating>> {
    let Some(template) = Templating::take(context, given)? else { return Ok(None) };
    let is_option = |(name, _): &(Value, Value)| name.as_str().is_some_and(Options::has);
    let (options, variables): (Vec<_>, Vec<_>) =
        std::mem::take(&mut given.0).into_iter().partition(is_option);
    given.0.extend(options);
    template.with_variables(Kwargs(Map::from_iter(variables))).map(Some)
}

/// A file that only the command's user can read. It is removed when dropped.
fn stage(content: &[u8], folder: &Path, suffix: &str, options: &Options) -> Result<TempPath> {
    let owner = options.runas.as_deref().map(account::user).transpose()?;
    let write = || -> io::Result<_> {
        let mut file =
            tempfile::Builder::new().prefix("__salt.tmp.").suffix(suffix).tempfile_in(folder)?;
        file.write_all(content)?;
        file.as_file().set_permissions(Permissions::from_mode(0o500))?;
        fchown(file.as_file(), owner.map(|owner| owner.uid.as_raw()), None)?;
        // Closed, since a file that is open for writing cannot be run.
        Ok(file.into_temp_path())
    };
    write().map_err(Error::during(format!("Cannot write the script in {}", folder.display())))
}

fn name_of(file: &TempPath) -> String {
    file.to_string_lossy().into_owned()
}

/// With `python_shell`, the only word is the file's name.
fn run_staged(
    context: &Context,
    mut file: TempPath,
    mut words: Vec<Value>,
    mut options: Options,
) -> Result<Map> {
    check_permitted(context, &words.clone().into())?;
    if std::mem::take(&mut options.python_shell) {
        let shell = options.shell.as_deref().unwrap_or("/bin/sh");
        words.splice(..0, [shell, "-c", r#""$0""#].map(Value::from));
    }
    if options.bg {
        // The job will be gone before the file has been read, so a shell stays to remove it.
        words.splice(
            ..0,
            ["/bin/sh", "-c", r#""$@"; /bin/rm -f -- "$0""#, &name_of(&file)].map(Value::from),
        );
    }
    let report = execute(context, words.into(), &options)?;
    file.disable_cleanup(options.bg);
    Ok(report.into())
}
