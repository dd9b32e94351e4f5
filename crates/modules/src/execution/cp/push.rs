//! Sending files to the master.

use std::fs::{self, File};
use std::path::{Component, Path};

use saltire_value::pattern::Glob;

use crate::error::fail;
use crate::files::{normalize, paths, tree};
use crate::{Context, Error, Result, function};

/// Copies a file to `<cachedir>/minions/<id>/files` on the master, which must set `file_recv`.
///
/// There it has its own path, or `upload_path`. A link goes by the path of its target, or with
/// `keep_symlinks=True` by its own. `remove_source=True` removes what that path names, once the
/// master has the whole file. Returns `False`, and logs why, if `path` is not the absolute path of
/// a file.
///
///     salt '*' cp.push /etc/fstab
#[function]
pub(super) fn push(
    context: &Context,
    path: String,
    #[default(false)] keep_symlinks: bool,
    upload_path: Option<String>,
    #[default(false)] remove_source: bool,
) -> Result<bool> {
    if !are_plain(&path, upload_path.as_deref()) {
        return Ok(false);
    }
    let source = if keep_symlinks { path.into() } else { paths::real(path) };
    let name = upload_path.as_deref().filter(|name| !name.is_empty()).map(Path::new);
    let is_sent = send(context, &source, name.unwrap_or(&source))?;
    if is_sent && remove_source {
        fs::remove_file(&source).map_err(Error::on(&source))?;
    }
    Ok(is_sent)
}

/// Does as `cp.push` for each file under a folder, or for those whose names match `glob`.
///
/// `upload_path` stands for the folder. Returns `False`, and logs why, if there is no such file, or
/// if one of them is something else, such as a broken link; the others are still sent.
///
///     salt '*' cp.push_dir /etc/nginx glob='*.conf'
#[function]
pub(super) fn push_dir(
    context: &Context,
    path: String,
    glob: Option<String>,
    upload_path: Option<String>,
) -> Result<bool> {
    if !are_plain(&path, upload_path.as_deref()) {
        return Ok(false);
    }
    let root = paths::real(&path);
    if root.is_file() {
        return push(context, path, false, upload_path, false);
    }
    let (glob, mut files) = (Glob::new(glob.as_deref().unwrap_or("*")), Vec::new());
    tree::walk(&root, None, &mut |item| {
        if !item.is_folder && glob.matches(&item.entry.name.to_string_lossy()) {
            files.push(item.path.to_owned());
        }
        Ok(())
    })?;
    if files.is_empty() {
        tracing::error!("There is no file to push under {path}");
    }
    let mut are_all_sent = !files.is_empty();
    for file in files {
        let source = paths::real(&file);
        let name = match (upload_path.as_deref(), file.strip_prefix(&root)) {
            (Some(folder), Ok(inner)) if !folder.is_empty() => Path::new(folder).join(inner),
            _ => source.clone(),
        };
        are_all_sent &= send(context, &source, &name)?;
    }
    Ok(are_all_sent)
}

fn are_plain(path: &str, upload_path: Option<&str>) -> bool {
    let climbs = path.contains("../") || upload_path.is_some_and(|it| it.contains("../"));
    let are_plain = path.starts_with('/') && !climbs;
    if !are_plain {
        tracing::error!("{path} is not pushed: it must be absolute, and no path may have '../'");
    }
    are_plain
}

fn send(context: &Context, source: &Path, name: &Path) -> Result<bool> {
    if !source.is_file() {
        tracing::error!("{} is not pushed: it is not a file", source.display());
        return Ok(false);
    }
    let Some(uploads) = &context.services.uploads else {
        return fail("No file can be pushed, since this minion runs without a master");
    };
    let name = normalize(name);
    let names = name.components().filter(|it| matches!(it, Component::Normal(_)));
    let Some(names) = names.map(|it| it.as_os_str().to_str().map(str::to_owned)).collect() else {
        return fail(format!("Cannot push {}: its name is not UTF-8", source.display()));
    };
    let mut file = File::open(source).map_err(Error::on(source))?;
    let size = file.metadata().map_err(Error::on(source))?.len();
    let sent = uploads.upload(names, size, &mut file);
    sent.map(|()| true).map_err(Error::during(format!("Cannot push {}", source.display())))
}
