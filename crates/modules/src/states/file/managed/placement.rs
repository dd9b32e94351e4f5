//! Managing a file whose content another state has worked out.

use saltire_value::{Map, Value};

use super::check::Check;
use super::compare::Display;
use super::wanted::{FolderMode, Supply, Wanted};
use super::{Options, Owners};
use crate::Result;
use crate::function::Parameters;
use crate::states::{Report, State};

#[derive(Parameters)]
pub(crate) struct Placement {
    owners: Owners,
    mode: Option<Value>,
    #[default("")]
    backup: Option<Value>,
    #[default(false)]
    makedirs: bool,
    #[default(true)]
    pub(crate) show_changes: bool,
    #[default(true)]
    pub(crate) create: bool,
    check: Check,
}

impl Placement {
    /// Without `content`, the file keeps its own.
    pub(crate) fn manage(
        self,
        state: &State,
        name: &str,
        content: Option<Vec<u8>>,
    ) -> Result<Report> {
        let options = Options {
            template: None,
            context: None,
            defaults: None,
            replace: true,
            create: self.create,
            backup: self.backup,
            keep_source: true,
            follow_symlinks: true,
            display: Display::plain(self.show_changes),
        };
        let wanted = Wanted {
            state,
            name,
            supply: content.map_or(Supply::Nothing, Supply::Inline),
            permissions: self.owners.permissions(state, self.mode.as_ref())?,
            keeps_mode: false,
            attrs: None,
            makedirs: self.makedirs,
            dir_mode: FolderMode::LikeFile,
            check: self.check,
            options: &options,
            leftovers: &Map::new(),
        };
        wanted.run()
    }
}
