use std::path::Path;

use saltire_value::Value;

use super::{edited, named, require_file};
use crate::files::edit::line::{LineEdit, Mode};
use crate::files::tree::follow_links;
use crate::files::{Permissions, install};
use crate::function::Parameters;
use crate::states::file::arguments::absolute;
use crate::states::{Report, State};
use crate::{Error, Result, function};

#[derive(Parameters)]
struct Preparation {
    #[default(false)]
    create: bool,
    user: Option<Value>,
    group: Option<Value>,
    file_mode: Option<Value>,
}

/// Inserts, replaces or deletes one line of a file, as `mode` says.
///
/// `replace` and `delete` act on the first line that `match` finds, or else that `content` does.
/// `ensure` puts `content` next to the line that `before` or `after` finds, or between the two.
/// `insert` does so too, or puts it at the `location` `start` or `end`, which it does on every run.
/// Each pattern is a regular expression or plain text. The line is indented as its neighbour is, unless
/// `indent` is off. `create`, `user`, `group` and `file_mode` apply to the file first.
#[function]
fn line(state: &State, name: String, edit: LineEdit, preparation: Preparation) -> Result<Report> {
    named(state, &name, |path| {
        preparation.apply(state, absolute(path)?)?;
        require_file(path)?;
        if edit.mode()? != Mode::Delete && edit.content.is_none() {
            return Ok(Report::failure("Content can only be empty if mode is ['delete']"));
        }
        Ok(edited(state, edit.apply(path, state.test)?, "Changes would be made"))
    })
}

impl Preparation {
    /// As in Salt, what this does is not among the state's changes.
    fn apply(&self, state: &State, path: &Path) -> Result<()> {
        let Self { create, user, group, file_mode } = self;
        let permissions =
            Permissions::new(state, user.as_ref(), group.as_ref(), file_mode.as_ref())?;
        permissions.require_accounts(state.test)?;
        match path.try_exists().map_err(Error::on(path))? {
            _ if state.test => Ok(()),
            true if path.is_file() => permissions.enforce_on(path, true).map(drop),
            false if *create && path.parent().is_some_and(Path::is_dir) => {
                install(&follow_links(path).map_err(Error::on(path))?, &permissions, |_| Ok(()))
            }
            _ => Ok(()),
        }
    }
}
