//! A checkout, and the remote that it is of.

use std::fs;
use std::path::{Path, PathBuf};

use saltire_value::{Value, python};

use super::{Journal, after};
use crate::error::fail;
use crate::execution::cmd::operand;
use crate::execution::git::{Git, Refs, StateLogin, redact};
use crate::files::{paths, tree};
use crate::function::Named;
use crate::states::{Report, State};
use crate::{Error, Result};

pub(super) struct Target<'a> {
    pub(super) is_dry: bool,
    /// The remote's URL as a report may show it, and as git is given it.
    pub(super) url: String,
    pub(super) address: String,
    pub(super) path: &'a str,
    /// Runs in the checkout, and in the user's home.
    pub(super) git: Git<'a>,
    outside: Git<'a>,
}

/// A name for git, which YAML may have read as a number.
pub(super) fn name_in(argument: &str, given: &Value) -> Result<String> {
    let name = python::str(given);
    if name.is_empty() || matches!(given, Value::Null | Value::Bool(false)) {
        return fail(format!("'{name}' is not a valid value for the '{argument}' argument"));
    }
    operand(argument, &name).map(str::to_owned)
}

pub(super) fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let paths = fs::read_dir(folder).and_then(|all| all.map(|it| Ok(it?.path())).collect());
    paths.map_err(Error::on(folder))
}

/// Fails if `force` may not empty `folder`.
pub(super) fn check_expendable(folder: &Path) -> Result<()> {
    if paths::real(folder).parent().is_none() {
        return fail("Refusing to remove the contents of /");
    }
    tree::vet(folder).map(drop)
}

impl<'a> Target<'a> {
    pub(super) fn new(
        state: &'a State,
        url: &str,
        path: &'a str,
        login: Named<StateLogin>,
    ) -> Result<Self> {
        let outside = Git::new(state, login)?.for_state(state.chunk.saltenv())?;
        if Path::new(path).is_file() {
            return fail(format!("Target '{path}' exists and is a regular file, cannot proceed"));
        }
        let (address, git) = (outside.address(url)?, outside.confined_to(path));
        Ok(Self { is_dry: state.test, url: redact(url), address, path, git, outside })
    }

    pub(super) fn has(&self, name: &str) -> bool {
        Path::new(self.path).join(name).exists()
    }

    pub(super) fn remote_refs(&self) -> Result<Refs> {
        self.outside.remote_refs(&self.address).map_err(after("Failed to check remote refs: "))
    }

    /// The entry of a report's changes for a new clone.
    pub(super) fn arrow(&self) -> String {
        format!("{} => {}", self.url, self.path)
    }

    /// Makes room for a clone. A dry run ends here, with this report.
    pub(super) fn clear(&self, force: bool, journal: &mut Journal) -> Result<Option<Report>> {
        let Self { url, path, .. } = self;
        let folder = Path::new(path);
        let mut comment = format!("Repository {url} would be cloned to {path}");
        if folder.is_dir() && force {
            check_expendable(folder)?;
            comment = format!(
                "Target directory {path} exists. Since force_clone=True, the contents of {path} \
                 would be deleted, and {url} would be cloned into this directory."
            );
            journal.changes.insert("forced clone", true);
            if !self.is_dry {
                entries(folder)?.iter().try_for_each(|entry| tree::remove_path(entry))?;
            }
        } else if folder.is_dir() && !entries(folder)?.is_empty() {
            return fail(format!(
                "Target '{path}' exists, is non-empty and is not a git repository. Set the \
                 'force_clone' option to True to remove this directory's contents and proceed \
                 with cloning the remote repository"
            ));
        }
        Ok(self.is_dry.then(|| Report::pending(comment)))
    }

    pub(super) fn clone_with(&self, options: &[&str]) -> Result<()> {
        let words = [&["clone"], options, &["--", &self.address, self.path]].concat();
        self.outside.reach(&words).map(drop).map_err(after("Clone failed: "))
    }

    pub(super) fn update_submodules(&self) -> Result<()> {
        let updated = self.git.reach(&["submodule", "update", "--init", "--recursive"]);
        updated.map(drop).map_err(after("Failed to update submodules: "))
    }

    pub(super) fn check_out(&self, force: bool, words: &[&str]) -> Result<()> {
        let start: &[_] = if force { &["checkout", "--force"] } else { &["checkout"] };
        self.git.move_files(&[start, words, &["--"]].concat()).map(drop)
    }

    pub(super) fn reset_to(&self, commit: &str) -> Result<()> {
        self.git.move_files(&["reset", "--hard", commit, "--"]).map(drop)
    }
}
