//! States for files, folders and links.

mod arguments;
mod cache;
mod clean;
mod directory;
mod edit;
mod hardlink;
mod link;
mod managed;
mod presence;
mod recurse;
mod transfer;

use super::State;
use crate::function::Function;
use crate::functions;

pub(super) fn functions() -> Vec<Function<State>> {
    let whole = functions![
        managed::managed,
        directory::directory,
        recurse::recurse,
        link::symlink,
        hardlink::hardlink,
        presence::absent,
        presence::exists,
        presence::missing,
        presence::touch,
        transfer::copy,
        transfer::rename,
        cache::cached,
        cache::not_cached,
    ];
    [whole, edit::functions()].concat()
}
