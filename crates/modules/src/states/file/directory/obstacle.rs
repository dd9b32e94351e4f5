//! Clearing the way for a folder.

use std::path::Path;

use saltire_value::{Map, map};

use crate::Result;
use crate::error::fail;
use crate::files::tree;
use crate::function::Parameters;
use crate::states::file::arguments::{absolute, is_taken};
use crate::states::{Report, State};

/// What to do about a file or a link where the folder should be.
#[derive(Parameters)]
pub(super) struct Obstacle {
    #[default(false)]
    force: bool,
    backupname: Option<String>,
    #[default(true)]
    allow_symlink: bool,
}

impl Obstacle {
    /// Returns a report if there is no more to say.
    pub(super) fn clear(
        &self,
        state: &State,
        name: &str,
        changes: &mut Map,
    ) -> Result<Option<Report>> {
        let path = Path::new(name);
        let kind = match (path.is_file(), path.is_symlink() && (self.force || !self.allow_symlink))
        {
            (true, _) => "File",
            (false, true) => "Symlink",
            (false, false) => return Ok(None),
        };
        let Some(backup) = &self.backupname else {
            if !self.force {
                return fail(format!(
                    "Specified location {name} exists and is a {}",
                    kind.to_lowercase()
                ));
            }
            if !state.test {
                tree::remove_path(path)?;
            }
            let verb = if state.test { "would be" } else { "was" };
            changes.insert("forced", format!("{kind} {verb} forcibly replaced"));
            return Ok(None);
        };
        if is_taken(absolute(backup)?) {
            if !self.force {
                return fail(format!("File exists where the backup target {backup} should go"));
            }
            if state.test {
                changes.insert(
                    "forced",
                    format!("Existing file at backup path {backup} would be removed"),
                );
            }
        }
        if !state.test {
            return tree::relocate(path, backup.as_ref()).map(|()| None);
        }
        changes.insert("backup", format!("{name} would be renamed to {backup}"));
        changes.insert(name, map! { "directory" => "new" });
        Ok(Some(Report::pending(format!(
            "{name} would be backed up and replaced with a new directory"
        ))))
    }
}
