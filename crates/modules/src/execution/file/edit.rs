//! Editing part of a file.

use std::path::Path;

use saltire_value::Value;
use saltire_value::pattern::Flags;

use crate::files::edit::Reading;
use crate::files::edit::block::{Block, Filling, Markers, Neighbour};
use crate::files::edit::comment::{Commenting, Direction};
use crate::files::edit::line::LineEdit;
use crate::files::edit::substitution::{self, Manner, Spelling, Substitution};
use crate::files::expand_user;
use crate::function::{Function, Parameters};
use crate::{Context, Result, function, functions};

pub(super) fn functions() -> Vec<Function<Context>> {
    functions![blockreplace, comment, comment_line, line, replace, search, uncomment]
}

#[derive(Parameters)]
struct Effect {
    #[default(false)]
    dry_run: bool,
    #[default(false)]
    search_only: bool,
}

/// Replaces what a Python regular expression matches in a file, and returns the diff.
///
/// The arguments are those of the state `file.replace`. `dry_run` changes nothing, and
/// `search_only` only says whether there is a match.
#[function]
fn replace(
    path: String,
    substitution: Substitution,
    effect: Effect,
    manner: Manner,
    #[default(true)] preserve_inode: bool,
    spelling: Spelling,
) -> Result<Value> {
    if effect.search_only {
        return substitution.search(&path, &manner, &spelling).map(Value::from);
    }
    if !preserve_inode {
        substitution::refuse_to_part_links(&path)?;
    }
    substitution.apply(&path, &manner, &spelling, effect.dry_run)
}

/// Says whether a Python regular expression matches anywhere in a file.
#[function]
fn search(
    path: String,
    pattern: String,
    #[default(8)] flags: Value,
    #[default(1)] _bufsize: Value,
    #[default(false)] ignore_if_missing: bool,
    #[default(false)] multiline: bool,
) -> Result<bool> {
    let flags = substitution::read_flags(&flags)?;
    let flags = if multiline { flags | Flags::MULTILINE } else { flags };
    let document = substitution::open(&path, ignore_if_missing, Reading::Bytes)?;
    document.map_or(Ok(false), |document| document.has(&pattern, flags))
}

/// Replaces the lines between two markers in a file, and returns the diff.
///
/// The arguments are those of the state `file.blockreplace`, but the end marker follows the content
/// at once unless `append_newline` is set.
#[function]
fn blockreplace(
    path: String,
    markers: Markers,
    filling: Filling,
    #[default(false)] dry_run: bool,
    #[default(true)] show_changes: bool,
    #[default(false)] append_newline: Option<bool>,
    neighbour: Neighbour,
) -> Result<Value> {
    let block = Block { markers, filling, neighbour, append_newline, show_changes };
    block.apply(Path::new(&expand_user(&path)), dry_run)
}

/// Inserts, replaces or deletes a line as the state `file.line` does. Returns the diff, or `False`.
#[function]
fn line(context: &Context, path: String, edit: LineEdit) -> Result<Value> {
    edit.apply(&path, context.config.test)
}

/// Puts `char` before each line that starts with a match. Returns a diff of those, or `False`.
#[function]
fn comment(path: String, what: Commenting, #[default(".bak")] backup: Value) -> Result<Value> {
    comment_line(path, what, true, backup)
}

/// Takes `char` off each line in which a match follows it. Returns a diff of those, or `False`.
#[function]
fn uncomment(path: String, what: Commenting, #[default(".bak")] backup: Value) -> Result<Value> {
    comment_line(path, what, false, backup)
}

/// Does what `file.comment` does, or with `cmnt=False` what `file.uncomment` does.
#[function]
fn comment_line(
    path: String,
    what: Commenting,
    #[default(true)] cmnt: bool,
    #[default(".bak")] backup: Value,
) -> Result<Value> {
    let direction = if cmnt { Direction::Comment } else { Direction::Uncomment };
    let document = substitution::open_existing(&path, Reading::Utf8)?;
    Ok(what.toggle(&document, direction)?.save(&backup)?.map_or(false.into(), Value::from))
}
