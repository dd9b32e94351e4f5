//! `check_cmd`: trying a file out before it takes effect.

use std::env;
use std::path::PathBuf;

use saltire_value::{Map, Value, python};

use super::content::Content;
use crate::files::{Mode, Permissions};
use crate::function::{Arguments, Parameters, any_number};
use crate::states::{Report, State};
use crate::{Error, Result};

#[derive(Default, Parameters)]
pub(super) struct Check {
    check_cmd: Option<Value>,
    tmp_dir: Option<String>,
    tmp_ext: Option<String>,
}

impl Check {
    pub(super) fn is_wanted(&self) -> bool {
        self.check_cmd.as_ref().is_some_and(Value::is_truthy)
    }

    /// The report of a failure, if the command objects to a file with this content and these owners.
    pub(super) fn objection(
        &self,
        state: &State,
        content: &Content,
        permissions: &Permissions,
    ) -> Result<Option<Report>> {
        let folder = self.tmp_dir.clone().map_or_else(env::temp_dir, PathBuf::from);
        let mut builder = tempfile::Builder::new();
        builder.prefix("__salt.tmp.").suffix(self.tmp_ext.as_deref().unwrap_or_default());
        let mut trial = builder.tempfile_in(&folder).map_err(Error::on(&folder))?;
        content.write_to(trial.as_file_mut(), &folder)?;
        // Closed, or it could not be run.
        let trial = trial.into_temp_path();
        // Here, the folders above the real file do not keep anybody out.
        let private = permissions.mode.map(|Mode(bits)| Mode(bits & 0o700));
        permissions.with_mode(private).enforce_on(&trial, false)?;

        let path = trial.to_string_lossy();
        let path = shlex::try_quote(&path).map_err(Error::during("tmp_dir"))?;
        for command in any_number(self.check_cmd.as_ref()) {
            let positional = vec![format!("{} {path}", python::str(command)).into()];
            let outcome =
                state.call("cmd.run_all", Arguments { positional, keyword: Map::new() })?;
            if outcome.get("retcode").and_then(Value::as_int) != Some(0) {
                let printed = ["stdout", "stderr"].map(|stream| outcome.get(stream)?.as_str());
                let mut lines = vec!["check_cmd execution failed"];
                lines.extend(printed.into_iter().flatten().filter(|text| !text.is_empty()));
                return Ok(Some(Report::failure(lines.join("\n")).with("skip_watch", true)));
            }
        }
        Ok(None)
    }
}
