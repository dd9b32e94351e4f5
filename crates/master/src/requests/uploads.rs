//! Files that minions push. Each is put together apart, and then takes its place under
//! `<cachedir>/minions/<id>/files`.

use std::fs::{self, File};
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use rustix::fs::{self as at, CWD, Mode, OFlags};
use rustix::io::Errno;
use saltire_config::{MasterConfig, disk};
use saltire_protocol::MinionId;
use saltire_protocol::crypto::sha256_hex;
use saltire_protocol::request::FilePiece;
use saltire_value::Value;

use super::{Failure, on_disk};
use crate::authenticated::Authenticated;
use crate::daemon::Master;

const LONGEST_PATH: usize = 4096;
/// A push that has not moved for this long has been given up.
const ABANDONED_AFTER: Duration = Duration::from_secs(3600);

pub async fn take(
    master: &Arc<Master>,
    minion: &Authenticated,
    piece: FilePiece,
) -> Result<Value, Failure> {
    let (id, minion) = (minion.id().clone(), minion.clone());
    on_disk(master, move |master| {
        store(&master.config, &id, &piece).map(|()| true.into()).map_err(|why| {
            let path: String = piece.path.join("/").chars().take(LONGEST_PATH).collect();
            Failure::refuse(&minion, &format!("push {path:?}"), why.to_string(), false)
        })
    })
    .await
}

fn store(config: &MasterConfig, id: &MinionId, piece: &FilePiece) -> io::Result<()> {
    let refuse = |why: &str| Err(io::Error::other(why));
    if !config.file_recv {
        return refuse("`file_recv` is off");
    }
    let is_name =
        |it: &String| !matches!(it.as_str(), "" | "." | "..") && !it.contains(['/', '\0']);
    let path = piece.path.join("/");
    let is_plain = path.len() <= LONGEST_PATH && piece.path.iter().all(is_name);
    let Some((name, folders)) = piece.path.split_last().filter(|_| is_plain) else {
        return refuse("that is not a plain path");
    };
    let Some(data) = piece.data.as_bytes() else { return refuse("its content is not bytes") };
    let (end, most) = (piece.loc.saturating_add(data.len() as u64), config.file_recv_max_size);
    if end.max(piece.size) > (most as u64).saturating_mul(1 << 20) {
        return refuse(&format!("it is larger than `file_recv_max_size`, which is {most} MiB"));
    }

    let home = config.cachedir.join("minions").join(id.as_str());
    let (files, incoming) = (home.join("files"), home.join("incoming"));
    let number = piece.push.map(|push| push.number);
    let unfinished = incoming.join(sha256_hex(format!("{number:?} {path}")));
    if piece.loc == 0 {
        disk::make_folder(&incoming, 0o700)?;
        sweep(&incoming)?;
    }
    let is_first = piece.loc == 0;
    let opened = File::options()
        .write(true)
        .create(is_first)
        .truncate(is_first)
        .mode(0o644)
        .open(&unfinished);
    let Some(file) = disk::if_present(opened)? else {
        // A Salt minion sends on if the file has grown since it said how large it was.
        let flags = OFlags::WRONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
        let placed =
            at::openat(descend(&files, folders)?, name, flags, Mode::empty()).map(File::from);
        return match placed {
            Ok(file) if piece.push.is_none() && file.metadata()?.len() == piece.loc => {
                file.write_all_at(data, piece.loc)
            }
            _ => refuse("this master does not have the start of it"),
        };
    };
    if file.metadata()?.len() < piece.loc {
        return refuse("this master lacks a part of it");
    }
    file.write_all_at(data, piece.loc)?;
    // A Salt minion marks no end. If its file has shrunk, a piece that fills no buffer is the sign.
    let seems_last = end >= piece.size || data.is_empty() || !data.len().is_multiple_of(1024);
    if !piece.push.map_or(seems_last, |push| push.ends_here) {
        return Ok(());
    }
    // The minion may now remove its own copy.
    let placed = file.sync_all().and_then(|()| {
        let folder = descend(&files, folders)?;
        at::renameat(CWD, &unfinished, &folder, name)?;
        Ok(at::fsync(folder)?)
    });
    placed.inspect_err(|_| _ = disk::remove(&unfinished))
}

/// Opens the folder that `names` lead to from `root`, making any that are missing. No link is followed.
fn descend(root: &Path, names: &[String]) -> io::Result<OwnedFd> {
    disk::make_folder(root, 0o755)?;
    let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    names.iter().try_fold(OwnedFd::from(File::open(root)?), |folder, name| {
        let made = at::mkdirat(&folder, name, Mode::from_raw_mode(0o755));
        let made = made.or_else(|error| if error == Errno::EXIST { Ok(()) } else { Err(error) });
        let opened = made.and_then(|()| at::openat(&folder, name, flags, Mode::empty()));
        opened.map_err(|error| disk::at(Path::new(name))(error.into()))
    })
}

fn sweep(incoming: &Path) -> io::Result<()> {
    for path in disk::names(incoming)?.into_iter().map(|name| incoming.join(name)) {
        let age =
            fs::metadata(&path).and_then(|it| it.modified()).ok().and_then(|it| it.elapsed().ok());
        if age.is_some_and(|age| age > ABANDONED_AFTER) {
            disk::remove(&path)?;
        }
    }
    Ok(())
}
