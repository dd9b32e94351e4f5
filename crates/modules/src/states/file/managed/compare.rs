//! How a change of content is reported.

use saltire_value::{Value, python};

use super::content::Content;
use crate::Result;
use crate::execution::config;
use crate::files::diff;
use crate::function::{Parameters, any_number};
use crate::states::State;

/// A diff needs both files in memory, and then travels to the master.
const MAX_DIFFED: u64 = 32 * 1024 * 1024;

#[derive(Parameters)]
pub(super) struct Display {
    #[default(true)]
    show_changes: bool,
    #[default(false)]
    pub(super) new_file_diff: bool,
    #[default(false)]
    ignore_ordering: bool,
    #[default(false)]
    ignore_whitespace: bool,
    ignore_comment_characters: Option<Value>,
}

pub(super) struct Difference {
    pub(super) shown: String,
    /// Whether it is more than the `ignore_` arguments excuse.
    pub(super) matters: bool,
}

impl Display {
    pub(super) fn plain(show_changes: bool) -> Self {
        Self {
            show_changes,
            new_file_diff: false,
            ignore_ordering: false,
            ignore_whitespace: false,
            ignore_comment_characters: None,
        }
    }

    /// Whether some changes are too slight to set off other states.
    pub(super) fn excuses_some(&self) -> bool {
        self.ignore_ordering || self.ignore_whitespace || !self.comment_marks().is_empty()
    }

    fn comment_marks(&self) -> Vec<String> {
        any_number(self.ignore_comment_characters.as_ref()).iter().map(python::str).collect()
    }

    /// `old` and `new` are known to differ.
    pub(super) fn difference(
        &self,
        state: &State,
        old: &Content,
        new: &Content,
    ) -> Result<Difference> {
        let is_obfuscated =
            config::lookup(state, "obfuscate_templates")?.is_some_and(|it| it.is_truthy());
        let cover = match (is_obfuscated, self.show_changes) {
            (false, true) => None,
            (true, shows) if shows || !state.test => Some("<Obfuscated Template>"),
            _ => Some("<show_changes=False>"),
        };
        let needs_diff = cover.is_none() || self.excuses_some();
        let text = if needs_diff { describe(old, new)? } else { String::new() };
        let matters = !self.excuses_some() || self.matters(&text);
        Ok(Difference { shown: cover.map_or(text, str::to_owned), matters })
    }

    /// As in Salt, any of the `ignore_` arguments excuses a change of order.
    fn matters(&self, diff: &str) -> bool {
        let marks = self.comment_marks();
        let essence = |sign: char| {
            let changed =
                diff.split_inclusive('\n').skip(2).filter_map(|line| line.strip_prefix(sign));
            let code = changed.map(|line| {
                marks.iter().fold(line, |line, mark| line.split(mark).next().unwrap_or_default())
            });
            let trimmed = code.map(|line| if self.ignore_whitespace { line.trim() } else { line });
            let mut lines: Vec<_> = trimmed.filter(|line| !line.is_empty()).collect();
            lines.sort_unstable();
            lines
        };
        !diff.starts_with("---") || essence('+') != essence('-')
    }
}

fn describe(old: &Content, new: &Content) -> Result<String> {
    let sample = diff::SAMPLE as u64;
    if let Some(notice) = diff::binary_notice(&old.start(sample)?, &new.start(sample)?) {
        return Ok(notice.to_owned());
    }
    if old.length()?.max(new.length()?) > MAX_DIFFED {
        return Ok("Replace large text file".to_owned());
    }
    Ok(diff::describe(&old.start(MAX_DIFFED)?, &new.start(MAX_DIFFED)?, ["", ""]))
}
