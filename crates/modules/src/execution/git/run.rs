//! Running `git`: where, as whom, and with which key.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use saltire_value::{Map, Value, map, python};
use tempfile::TempDir;

use super::url::redact;
use crate::error::{fail, warn_unused};
use crate::execution::cmd::{Finished, Program, RunAs, split_words};
use crate::files::{Client, Mode, Permissions, expand_user, install, paths, private_folder};
use crate::function::{Kwargs, Named, any_number, signatures};
use crate::{Context, Error, Result};

/// The key's path is in a variable, so that it never is shell text. A host that is not known yet is
/// accepted, but one whose key has changed is not.
const SSH_COMMAND: &str = "ssh -oStrictHostKeyChecking=accept-new -oPasswordAuthentication=no \
    -oKbdInteractiveAuthentication=no -i \"$GIT_IDENTITY\"";

// The parameters that end a function's list.
signatures! {
    AsUser(false) = "user password output_encoding";
    Plain(false) = "user password ignore_retcode output_encoding";
    WithOpts(false) = "opts git_opts user password ignore_retcode output_encoding";
    WithKey(false) = "opts git_opts user password identity ignore_retcode saltenv output_encoding";
    WithLogin(false) = "opts git_opts user password identity https_user https_pass ignore_retcode saltenv \
        output_encoding";
    Login(false) = "user password identity https_user https_pass ignore_retcode output_encoding saltenv";
    StateLogin(false) = "user password identity https_user https_pass output_encoding";
}

#[derive(Clone)]
pub(crate) struct Git<'a> {
    context: &'a Context,
    cwd: Option<PathBuf>,
    user: Option<String>,
    /// Keys to try in turn, wherever a remote may be reached.
    identities: Vec<String>,
    saltenv: Option<String>,
    pub(super) https_user: Option<String>,
    pub(super) https_pass: Option<String>,
    /// The caller's own words, for after the subcommand and for before it.
    pub(super) opts: Vec<String>,
    git_opts: Vec<String>,
    /// Those of `cmd.run_all`.
    options: Map,
    env: Map,
    /// A state's comment has git's complaint without the command line.
    is_terse: bool,
}

/// A list of words, or a line of them.
fn words(given: Value) -> Result<Vec<String>> {
    let mut words = match given {
        Value::Null => Vec::new(),
        Value::List(words) => return Ok(words.iter().map(python::str).collect()),
        line => split_words(&python::str(&line))?,
    };
    words.pop_if(|last| last == "--");
    Ok(words)
}

impl<'a> Git<'a> {
    pub(crate) fn new<S>(context: &'a Context, given: Named<S>) -> Result<Self> {
        Self::read(context, given.keywords)
    }

    pub(super) fn read(context: &'a Context, mut given: Kwargs) -> Result<Self> {
        if given.flag("password", false) {
            warn_unused("password");
        }
        let mut text =
            |name| given.0.remove(name).filter(|it| !it.is_null()).as_ref().map(python::str);
        let (https_user, https_pass) = (text("https_user"), text("https_pass"));
        let user = given.take::<Option<String>>("user")?.filter(|user| !user.is_empty());
        let identities = any_number(given.0.get("identity")).iter();
        Ok(Self {
            context,
            cwd: None,
            identities: identities.map(|path| expand_user(&python::str(path))).collect(),
            user: user.or_else(|| context.memo::<RunAs>().0.borrow().clone()),
            saltenv: given.take("saltenv")?,
            https_user,
            https_pass,
            opts: words(given.take("opts")?)?,
            git_opts: words(given.take("git_opts")?)?,
            options: given.0,
            env: Map::new(),
            is_terse: false,
        })
    }

    /// For a function that works in the repository `cwd`.
    pub(super) fn open<S>(context: &'a Context, cwd: &str, given: Named<S>) -> Result<Self> {
        Ok(Self::new(context, given)?.at(cwd))
    }

    /// For a state, whose `salt://` keys are in `saltenv`.
    pub(crate) fn for_state(self, saltenv: &str) -> Result<Self> {
        let is_placed = |key: &&String| key.starts_with('/') || key.starts_with("salt://");
        if let Some(key) = self.identities.iter().find(|key| !is_placed(key)) {
            return fail(format!("identity '{key}' is not an absolute path"));
        }
        Ok(Self { saltenv: Some(saltenv.to_owned()), is_terse: true, ..self })
    }

    /// A relative path starts at the user's home.
    pub(super) fn path(&self, path: &str) -> PathBuf {
        Path::new(&expand_user(&format!("~{}", self.user.as_deref().unwrap_or_default())))
            .join(path)
    }

    pub(crate) fn at(&self, cwd: &str) -> Self {
        Self { cwd: Some(self.path(cwd)), ..self.clone() }
    }

    /// The same, but a broken repository there does not make git turn to one that is above it.
    pub(crate) fn confined_to(&self, top: &str) -> Self {
        let real = paths::real(top);
        let above = real.parent().unwrap_or(&real).to_string_lossy();
        Self { env: map! { "GIT_CEILING_DIRECTORIES" => &*above }, ..self.at(top) }
    }

    pub(super) fn with_option(&self, name: &str) -> Self {
        let mut git = self.clone();
        git.options.insert(name, true);
        git
    }

    /// For a command that reports on its standard error.
    pub(super) fn merging_output(&self) -> Self {
        self.with_option("redirect_stderr")
    }

    /// A subcommand, the caller's `opts`, and the operands.
    pub(super) fn line<'s>(&'s self, start: &[&'s str], end: &[&'s str]) -> Vec<&'s str> {
        let opts = self.opts.iter().map(String::as_str);
        start.iter().copied().chain(opts).chain(end.iter().copied()).collect()
    }

    fn program(&self, words: &[&str]) -> Program<'a> {
        let program = Program::new(self.context, "git").args(&self.git_opts).args(words);
        // Its words and its output may hold a password.
        let program = program.options(self.options.clone()).option("output_loglevel", "quiet");
        let cwd = self.cwd.as_ref().map(|cwd| cwd.to_string_lossy().into_owned());
        tracing::debug!("Running git {}", redact(&words.join(" ")));
        program.option("cwd", cwd).option("runas", self.user.clone()).env(self.env.clone())
    }

    /// Any exit code is an answer.
    pub(crate) fn attempt(&self, words: &[&str]) -> Result<Finished> {
        self.program(words).run()
    }

    /// What it prints, which is `None` if it fails.
    pub(crate) fn ask(&self, words: &[&str]) -> Result<Option<String>> {
        let finished = self.with_option("ignore_retcode").attempt(words)?;
        Ok(finished.succeeded().then_some(finished.stdout))
    }

    /// What it prints. It must succeed.
    pub(crate) fn run(&self, words: &[&str]) -> Result<String> {
        Ok(self.checked(words, self.attempt(words)?)?.stdout)
    }

    pub(super) fn checked(&self, words: &[&str], finished: Finished) -> Result<Finished> {
        if finished.succeeded() {
            return Ok(finished);
        }
        let cause = redact(&finished.complaint());
        if self.is_terse {
            return fail(cause);
        }
        let git_opts = self.git_opts.iter().map(String::as_str);
        let line: Vec<_> =
            ["git"].into_iter().chain(git_opts).chain(words.iter().copied()).collect();
        fail(format!("Command '{}' failed: {cause}", redact(&line.join(" "))))
    }

    /// Runs a command with each key that exists until one serves, and gives each outcome.
    fn try_keys(&self, words: &[&str], missing: &mut Vec<String>) -> Result<Vec<Finished>> {
        let mut outcomes = Vec::new();
        for identity in &self.identities {
            let Some((key, _folder)) = self.key(identity)? else {
                missing.push(identity.clone());
                continue;
            };
            let key = key.to_string_lossy();
            let env = map! { "GIT_SSH_COMMAND" => SSH_COMMAND, "GIT_IDENTITY" => &*key };
            outcomes.push(self.program(words).env(env).run()?);
            if outcomes.last().is_some_and(Finished::succeeded) {
                break;
            }
        }
        Ok(outcomes)
    }

    /// Runs a command that reaches a remote.
    pub(crate) fn reach(&self, words: &[&str]) -> Result<String> {
        if self.identities.is_empty() {
            return self.run(words);
        }
        let mut missing = Vec::new();
        let mut outcomes = self.try_keys(words, &mut missing)?;
        if let Some(success) = outcomes.pop_if(|last| last.succeeded()) {
            return Ok(success.stdout);
        }
        let causes: Vec<_> = outcomes.iter().map(|failure| redact(&failure.complaint())).collect();
        let mut parts = Vec::from_iter((!causes.is_empty()).then(|| causes.join("\n")));
        if !missing.is_empty() {
            let missing = missing.join(", ");
            parts.push(format!("The following identity file(s) were not found: {missing}"));
        }
        fail(format!("Unable to authenticate using identity file:\n\n{}", parts.join("\n\n")))
    }

    /// Runs a command that checks files out, which needs a key only for those in LFS.
    pub(crate) fn move_files(&self, words: &[&str]) -> Result<String> {
        match self.try_keys(words, &mut Vec::new())?.pop() {
            Some(last) => Ok(self.checked(words, last)?.stdout),
            None => self.run(words),
        }
    }

    /// The path of a key. One from the file server is in a private folder, and never in the cache.
    fn key(&self, identity: &str) -> Result<Option<(PathBuf, Option<TempDir>)>> {
        let client = Client::new(self.context, self.saltenv.clone());
        let Some(source) = client.locate(identity) else {
            return Ok(fs::canonicalize(identity).ok().map(|path| (path, None)));
        };
        let mut content = Vec::new();
        if !self.context.services.files.fetch(source.saltenv, &source.path, &mut content)? {
            return Ok(None);
        }
        let (folder, user) = (private_folder()?, self.user.clone().map(Value::from));
        let owner = Permissions::new(self.context, user.as_ref(), None, None)?;
        let key = folder.path().join("identity");
        install(&key, &owner.with_mode(Some(Mode(0o600))), |file| {
            file.write_all(&content).map_err(Error::on(&key))
        })?;
        owner.enforce_on(folder.path(), false)?;
        Ok(Some((key, Some(folder))))
    }
}
