//! Files of requirements, put where pip and its user can read them.

use std::fs;
use std::io::Write;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use nix::unistd::Uid;
use saltire_value::Value;
use tempfile::TempDir;

use super::Pip;
use crate::error::fail;
use crate::execution::cmd::Program;
use crate::files::{
    Client, Mode, Origin, Permissions, install, make_folders, normalize, private_folder, tree,
};
use crate::{Error, Result};

const INCLUDING: [&str; 4] = ["--requirement", "--constraint", "-r", "-c"];

/// A file's local path, and what is in it.
pub(crate) struct Listing {
    path: PathBuf,
    content: Vec<u8>,
    /// Whether its lines are wishes, and not just limits on others.
    pub(crate) is_wanted: bool,
}

impl Listing {
    /// Its lines, without comments.
    pub(crate) fn lines(&self) -> Vec<String> {
        let text = String::from_utf8_lossy(&self.content).replace("\\\n", " ");
        let lines = text.lines().map(|line| {
            let words = line.split_whitespace().take_while(|word| !word.starts_with('#'));
            words.collect::<Vec<_>>().join(" ")
        });
        lines.filter(|line| !line.is_empty()).collect()
    }

    /// The files that it names by a relative path, and whether each is one of requirements.
    fn included(&self) -> Vec<(String, bool)> {
        let named = |line: String| {
            let option = INCLUDING.into_iter().find(|option| line.starts_with(option))?;
            let name = line[option.len()..].trim_start_matches(['=', ' ']);
            let is_relative = !name.starts_with('/') && !name.contains("://");
            is_relative.then(|| (name.to_owned(), option.contains("-r")))
        };
        self.lines().into_iter().filter_map(named).collect()
    }
}

/// A `salt://` file or a local one, and then all that it includes. It is empty if there is no such
/// file. pip itself reports an included one that is missing.
pub(crate) fn gather(client: &Client, url: &str) -> Result<Vec<Listing>> {
    let (place, query) = url.split_at(url.find("?saltenv=").unwrap_or(url.len()));
    let (scheme, path) =
        place.strip_prefix("salt://").map_or(("", place), |path| ("salt://", path));
    let (mut found, mut queue) = (Vec::<Listing>::new(), vec![(Path::new("/").join(path), true)]);
    while let Some((name, is_wanted)) = queue.pop() {
        let name = normalize(&name);
        let text = name.to_string_lossy();
        let text = if scheme.is_empty() { &text } else { text.trim_start_matches('/') };
        let local = client.cache(&format!("{scheme}{text}{query}"))?;
        let is_new = |path: &PathBuf| path.is_file() && found.iter().all(|it| it.path != *path);
        let Some(path) = local.filter(is_new) else { continue };
        let content = fs::read(&path).map_err(Error::on(&path))?;
        let listing = Listing { path, content, is_wanted };
        let beside =
            |(other, wants): (String, bool)| (name.with_file_name(other), wants && is_wanted);
        queue.extend(listing.included().into_iter().map(beside));
        found.push(listing);
    }
    Ok(found)
}

/// The paths to give pip. Copies that were made for its user last as long as this does.
#[derive(Default)]
pub(super) struct Staged {
    pub(super) paths: Vec<String>,
    folders: Vec<TempDir>,
}

impl Staged {
    pub(super) fn new(pip: &Pip, client: &Client, urls: &[String]) -> Result<Self> {
        let mut staged = Self::default();
        for url in urls {
            let is_served = Origin::of(url) == Origin::Server;
            if !is_served && !is_closed_to_user(pip, url)? {
                staged.paths.push(url.clone());
                continue;
            }
            let listings = gather(client, url)?;
            let Some(first) = listings.first() else {
                return fail(format!("pip requirements file '{url}' not found"));
            };
            let path = match &pip.user {
                Some(user) => copy_within(staged.copy_for(pip, user, &listings)?, &first.path),
                None => first.path.clone(),
            };
            staged.paths.push(path.to_string_lossy().into_owned());
        }
        Ok(staged)
    }

    /// Gives the user a folder in which the files lie as they do under `/`.
    fn copy_for(&mut self, pip: &Pip, user: &str, listings: &[Listing]) -> Result<PathBuf> {
        let owner = Permissions::new(pip.context, Some(&Value::from(user)), None, None)?;
        let folder = private_folder()?;
        for Listing { path, content, .. } in listings {
            let copy = copy_within(folder.path().to_owned(), path);
            make_folders(copy.parent().unwrap_or(&copy), &owner.with_mode(Some(Mode(0o700))))?;
            install(&copy, &owner.with_mode(Some(Mode(0o600))), |file| {
                file.write_all(content).map_err(Error::on(&copy))
            })?;
        }
        owner.enforce_on(folder.path(), false)?;
        let path = folder.path().to_owned();
        self.folders.push(folder);
        Ok(path)
    }
}

fn copy_within(folder: PathBuf, path: &Path) -> PathBuf {
    folder.join(path.strip_prefix("/").unwrap_or(path))
}

/// Whether `path` is a file of the minion's own that pip's user cannot read. Another's is never
/// copied, since it could include whatever its owner would like to see.
fn is_closed_to_user(pip: &Pip, path: &str) -> Result<bool> {
    let Some(user) = pip.user.as_ref().filter(|_| path.starts_with('/')) else { return Ok(false) };
    let probe = Program::new(pip.context, "test").args(["-r", path]).option("runas", user);
    if probe.option("ignore_retcode", true).run()?.succeeded() {
        return Ok(false);
    }
    let held = tree::vet(Path::new(path))?.map(fs::File::from);
    let is_ours = |file: fs::Metadata| file.uid() == Uid::effective().as_raw();
    Ok(held.is_some_and(|file| file.metadata().is_ok_and(is_ours)))
}
