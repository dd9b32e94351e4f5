use std::path::Path;

use super::sources::Sources;
use super::{Accumulators, edited, named, require_file};
use crate::files::edit::block::{Block, Filling, Markers, Neighbour};
use crate::function::Parameters;
use crate::states::{Report, State};
use crate::{Error, Result, function};

#[derive(Parameters)]
struct Manner {
    #[default(true)]
    show_changes: bool,
    append_newline: Option<bool>,
}

/// Keeps the lines between those that hold `marker_start` and `marker_end` as given.
///
/// They are `content`, then what `file.accumulated` gathered, then the templates `source` or `sources`.
/// A file without the markers is an error, unless `append_if_not_found`, `prepend_if_not_found`, or a
/// regular expression in `insert_before_match` or `insert_after_match` says where to add them. The old
/// file is kept under its name with `backup` added, unless that is `False`.
#[function]
fn blockreplace(
    state: &State,
    name: String,
    markers: Markers,
    sources: Sources,
    mut filling: Filling,
    manner: Manner,
    neighbour: Neighbour,
) -> Result<Report> {
    named(state, &name, |path| {
        sources.listed()?;
        require_file(path)?;
        for line in state.memo::<Accumulators>().for_block(path, &state.chunk.id()) {
            let separator = if filling.content.is_empty() { "" } else { "\n" };
            filling.content.extend([separator, &line]);
        }
        filling.content.extend(sources.texts(state)?);
        let Manner { show_changes, append_newline } = manner;
        let block = Block { markers, filling, neighbour, append_newline, show_changes };
        let diff = block.apply(Path::new(path), state.test).map_err(|cause| {
            tracing::error!("{path}: {cause}");
            Error::Execution(format!(
                "Encountered error managing block: {cause}. See the log for details."
            ))
        })?;
        Ok(edited(state, diff, "Changes would be made"))
    })
}
