//! The functions that change a repository and reach no remote.

use saltire_value::Value;

use super::repository::Layout;
use super::run::{Git, Plain, WithKey, WithOpts};
use super::{if_given, with_flags};
use crate::execution::cmd::operand;
use crate::function::{Named, Parameters};
use crate::{Context, Error, Result, function};

fn refuse<T>(complaint: &str) -> Result<T> {
    Err(Error::Invocation(complaint.to_owned()))
}

impl Git<'_> {
    fn has_opt(&self, names: &[&str]) -> bool {
        self.opts.iter().any(|opt| names.contains(&opt.as_str()))
    }
}

/// Stages a file.
///
/// Here and in the other `git` functions, `cwd` is the repository, and `user` is who runs git.
/// `opts` are more words for the subcommand, and `git_opts` for git itself. No other argument may
/// start with a dash.
///
///     salt '*' git.add /srv/site index.html user=deploy opts=--force
#[function]
fn add(context: &Context, cwd: String, filename: String, given: Named<WithOpts>) -> Result<String> {
    let git = Git::open(context, &cwd, given)?;
    git.run(&git.line(&["add", "--verbose"], &["--", &filename]))
}

#[derive(Parameters)]
struct Packing {
    output: String,
    #[default("HEAD")]
    rev: String,
    prefix: Option<String>,
    git_opts: Option<Value>,
}

/// Writes a revision to an archive. The names in it start with `prefix`, which is the repository's
/// own folder unless it is given.
#[function]
fn archive(
    context: &Context,
    cwd: String,
    packing: Packing,
    given: Named<Plain>,
    format: Option<String>,
) -> Result<bool> {
    let Packing { output, rev, prefix, git_opts } = packing;
    let git = Git::read(context, given.keywords.with("git_opts", git_opts))?.at(&cwd);
    let prefix = prefix.unwrap_or_else(|| {
        format!("{}/", cwd.trim_end_matches('/').rsplit('/').next().unwrap_or_default())
    });
    let output = git.path(&output).to_string_lossy().into_owned();
    let mut words = vec!["archive", "--prefix", &prefix];
    words.extend(format.iter().flat_map(|format| ["--format", format]));
    words.extend(["--output", &output, operand("rev", &rev)?]);
    git.run(&words).map(|_| true)
}

/// Makes the branch `name`, or does to it what `opts` say.
#[function]
fn branch(
    context: &Context,
    cwd: String,
    name: Option<String>,
    given: Named<WithOpts>,
) -> Result<bool> {
    let git = Git::open(context, &cwd, given)?;
    git.run(&git.line(&["branch"], &if_given("name", &name)?)).map(|_| true)
}

/// Checks a revision out. `force` discards the changes that are in the way.
#[function]
fn checkout(
    context: &Context,
    cwd: String,
    rev: Option<String>,
    #[default(false)] force: bool,
    given: Named<WithOpts>,
) -> Result<String> {
    let git = Git::open(context, &cwd, given)?.merging_output();
    if rev.is_none() && !git.has_opt(&["-b", "-B"]) {
        return refuse("'rev' argument is required unless -b or -B in opts");
    }
    git.run(&git.line(&with_flags(&["checkout"], &[("--force", force)]), &if_given("rev", &rev)?))
}

/// Commits what is staged, or else `filename`.
#[function]
fn commit(
    context: &Context,
    cwd: String,
    message: String,
    given: Named<WithOpts>,
    filename: Option<String>,
) -> Result<String> {
    let git = Git::open(context, &cwd, given)?;
    let end: Vec<_> = filename.iter().flat_map(|name| ["--", name]).collect();
    git.run(&git.line(&["commit", "-m", &message], &end))
}

/// Discards the changes under `path` that are not staged.
#[function]
fn discard_local_changes(
    context: &Context,
    cwd: String,
    #[default(".")] path: String,
    given: Named<Plain>,
) -> Result<String> {
    Git::open(context, &cwd, given)?.merging_output().run(&["checkout", "--", &path])
}

/// Makes a repository.
#[function]
fn init(
    context: &Context,
    cwd: String,
    #[default(false)] bare: bool,
    layout: Layout,
    given: Named<WithOpts>,
) -> Result<String> {
    Git::new(context, given)?.init(&cwd, bare, &layout)
}

/// Merges a revision, or else the branch that is tracked.
#[function]
fn merge(
    context: &Context,
    cwd: String,
    rev: Option<String>,
    given: Named<WithKey>,
) -> Result<String> {
    let git = Git::open(context, &cwd, given)?;
    git.move_files(&git.line(&["merge"], &if_given("rev", &rev)?))
}

/// Rebases on a revision. `rev` may name the branch to rebase as a second word.
#[function]
fn rebase(
    context: &Context,
    cwd: String,
    #[default("master")] rev: String,
    given: Named<WithOpts>,
) -> Result<String> {
    let git = Git::open(context, &cwd, given)?;
    if git.has_opt(&["-i", "--interactive"]) {
        return refuse("Interactive rebases are not supported");
    }
    let revs: Result<Vec<_>> = rev.split_whitespace().map(|rev| operand("rev", rev)).collect();
    git.run(&git.line(&["rebase"], &revs?))
}

/// Runs `git reset` with `opts`.
#[function]
fn reset(context: &Context, cwd: String, given: Named<WithKey>) -> Result<String> {
    let git = Git::open(context, &cwd, given)?;
    git.move_files(&git.line(&["reset"], &[]))
}

/// Removes a file, and stages that.
#[function]
fn rm(context: &Context, cwd: String, filename: String, given: Named<WithOpts>) -> Result<String> {
    let git = Git::open(context, &cwd, given)?;
    git.run(&git.line(&["rm"], &["--", &filename]))
}

/// Runs `git stash` with an `action`, such as `save`, `list` or `pop`.
#[function]
fn stash(
    context: &Context,
    cwd: String,
    #[default("save")] action: String,
    given: Named<WithOpts>,
) -> Result<String> {
    let git = Git::open(context, &cwd, given)?;
    git.run(&git.line(&["stash", operand("action", &action)?], &[]))
}

/// Returns what a symbolic ref points to, or points it to `value`.
#[function]
fn symbolic_ref(
    context: &Context,
    cwd: String,
    r#ref: String,
    value: Option<String>,
    given: Named<WithOpts>,
) -> Result<String> {
    let git = Git::open(context, &cwd, given)?;
    if value.is_some() && git.has_opt(&["-d", "--delete"]) {
        return refuse("Value cannot be set for symbolic ref if -d/--delete is included in opts");
    }
    let end = [vec![operand("ref", &r#ref)?], if_given("value", &value)?].concat();
    git.run(&git.line(&["symbolic-ref"], &end))
}

/// Tags a revision; with a `message`, the tag is annotated. `opts=-d` deletes the tag.
#[function]
fn tag(
    context: &Context,
    cwd: String,
    name: String,
    #[default("HEAD")] r#ref: String,
    message: Option<String>,
    given: Named<WithOpts>,
) -> Result<String> {
    let mut git = Git::open(context, &cwd, given)?.merging_output();
    // Without a message, these would have git start an editor.
    git.opts.retain(|opt| opt != "-a" && opt != "--annotate");
    if git.opts.iter().any(|opt| opt == "-m" || opt.contains("--message")) {
        return refuse("Tag messages must be passed in the \"message\" argument");
    }
    let mut start = vec!["tag"];
    start.extend(message.iter().flat_map(|message| ["-a", "-m", message]));
    let end = [operand("name", &name)?, operand("ref", &r#ref)?];
    git.run(&git.line(&start, if git.has_opt(&["-d", "--delete"]) { &end[..1] } else { &end }))
}
