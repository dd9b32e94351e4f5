//! Tar archives: plain, or compressed with gzip, bzip2, xz or lzma.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::os::fd::AsFd;
use std::path::Path;
use std::process::{Command, Stdio};

use rustix::fs::{self as at, AtFlags, FileType, Gid, Mode, Timespec, Timestamps, Uid};
use rustix::process::geteuid;
use tar::{EntryType, Header};

use super::target::write;
use super::{Archive, Kind, Target};
use crate::execution::cmd::split_words;
use crate::files::{Account, Entry};
use crate::{Context, Error, Result};

const BUFFER: usize = 1 << 16;

fn open(path: &Path) -> io::Result<tar::Archive<Box<dyn Read>>> {
    let mut file = BufReader::with_capacity(BUFFER, File::open(path)?);
    Ok(tar::Archive::new(match file.fill_buf()? {
        [] => return Err(io::Error::other("the file is empty")),
        [0x1f, 0x8b, ..] => Box::new(flate2::bufread::MultiGzDecoder::new(file)),
        [b'B', b'Z', b'h', _, b'1', b'A', ..] => {
            Box::new(bzip2::bufread::MultiBzDecoder::new(file))
        }
        [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Box::new(lzma_rust2::XzReader::new(file, true)),
        [0x5d, 0, 0, ..] => Box::new(lzma_rust2::LzmaReader::new_mem_limit(file, u32::MAX, None)?),
        _ => Box::new(file),
    }))
}

/// `None` for a header that only speaks of the others.
fn describe(member: &tar::Entry<impl Read>) -> Option<(Kind, String)> {
    let name = String::from_utf8_lossy(&member.path_bytes()).into_owned();
    match member.header().entry_type() {
        EntryType::XGlobalHeader => None,
        EntryType::Symlink => Some((Kind::Link, name)),
        kind if kind.is_dir() || name.ends_with('/') => {
            Some((Kind::Folder, name.trim_end_matches('/').to_owned()))
        }
        _ => Some((Kind::File, name)),
    }
}

fn members(mut archive: tar::Archive<impl Read>) -> io::Result<Vec<(Kind, String)>> {
    let with_slash =
        |(kind, name): (Kind, String)| (kind, if kind == Kind::Folder { name + "/" } else { name });
    let described = archive.entries()?.map(|member| Ok(describe(&member?).map(with_slash)));
    described.filter_map(io::Result::transpose).collect()
}

pub(super) fn list(archive: Archive, decompressor: Option<&str>) -> Result<Vec<(Kind, String)>> {
    let shown = archive.shown;
    match (open(archive.path).and_then(members), decompressor) {
        (Ok(members), _) => Ok(members),
        (Err(error), _) if error.raw_os_error().is_some() => {
            let error = crate::error::os_error(&error, archive.path);
            Err(archive.fault(&format!("Failed to list contents of {shown}: {error}")))
        }
        (Err(_), Some(line)) => list_through(&split_words(line)?, archive.path)
            .map_err(|error| archive.fault(&format!("Failed to decompress {shown}: {error}"))),
        (Err(error), None) => {
            tracing::warn!("{shown} cannot be read as a tar archive: {error}");
            Err(archive.fault(&format!(
                "Unable to list contents of {shown}. If this is an XZ-compressed tar archive, \
                 install XZ Utils to enable listing its contents. If it is compressed using \
                 something other than XZ, it may be necessary to specify CLI options to decompress \
                 the archive. See the documentation for details."
            )))
        }
    }
}

fn list_through(command: &[String], path: &Path) -> io::Result<Vec<(Kind, String)>> {
    let (program, options) =
        command.split_first().ok_or(io::Error::other("the command is empty"))?;
    let mut command = Command::new(program);
    saltire_config::environment::pass_to(&mut command);
    let mut child =
        command.args(options).arg(path).stdin(Stdio::null()).stdout(Stdio::piped()).spawn()?;
    let listed = child.stdout.take().map_or(Ok(Vec::new()), |mut stdout| {
        let listed = members(tar::Archive::new(&mut stdout));
        io::copy(&mut stdout, &mut io::sink()).and(listed)
    });
    let status = child.wait()?;
    if status.success() {
        listed
    } else {
        Err(io::Error::other(format!("{program} ended with {status}")))
    }
}

/// Whether its compression is one of those that are built in.
pub(crate) fn is_readable(path: &Path) -> bool {
    open(path).and_then(|mut archive| archive.entries()?.next().transpose().map(drop)).is_ok()
}

/// Unpacks it with its owners, modes and times, and returns the members' names.
pub(crate) fn extract(context: &Context, path: &Path, target: &Target) -> Result<Vec<String>> {
    let unreadable = || Error::during(format!("Cannot read {}", path.display()));
    let failed = |name: &str| Error::during(format!("Cannot extract '{name}'"));
    let mut archive = open(path).map_err(unreadable())?;
    let (mut names, mut folders) = (Vec::new(), Vec::new());
    for member in archive.entries().map_err(unreadable())? {
        let mut member = member.map_err(unreadable())?;
        let Some((kind, name)) = describe(&member) else { continue };
        let path = member.path().map_err(failed(&name))?.into_owned();
        let attributes = Attributes::of(context, member.header());
        if kind == Kind::Folder {
            target.folder(&path, 0o700).map_err(failed(&name))?;
            folders.push((path, attributes));
        } else {
            unpack(&mut member, &path, &attributes, target).map_err(failed(&name))?;
        }
        names.push(name);
    }
    // Last, and from the inside out: a folder may be read-only, and filling it changes its time.
    folders.sort_by(|(one, _), (other, _)| other.cmp(one));
    for (path, attributes) in folders {
        let applied = target.folder(&path, 0o700).and_then(|folder| attributes.apply(folder));
        applied.map_err(failed(&path.to_string_lossy()))?;
    }
    Ok(names)
}

fn unpack(
    member: &mut tar::Entry<impl Read>,
    path: &Path,
    attributes: &Attributes,
    target: &Target,
) -> io::Result<()> {
    let link = member.link_name()?.unwrap_or_default().into_owned();
    target.prepare(path)?.replace(|new| {
        let header = member.header();
        let node = match header.entry_type() {
            EntryType::Symlink => {
                at::symlinkat(&link, new.folder, new.name)?;
                attributes.own(new);
                return Ok(());
            }
            EntryType::Link => {
                let original = target.find(&link)?;
                let Entry { folder, name, .. } = original.entry();
                return Ok(at::linkat(folder, name, new.folder, new.name, AtFlags::empty())?);
            }
            EntryType::Fifo => FileType::Fifo,
            EntryType::Char => FileType::CharacterDevice,
            EntryType::Block => FileType::BlockDevice,
            _ => {
                let (size, file) = (member.size(), write(new, 0o600, member)?);
                if file.metadata()?.len() < size {
                    return Err(io::ErrorKind::UnexpectedEof.into());
                }
                return attributes.apply(file);
            }
        };
        let number = |read: io::Result<Option<u32>>| read.ok().flatten().unwrap_or(0);
        let device = at::makedev(number(header.device_major()), number(header.device_minor()));
        at::mknodat(new.folder, new.name, node, Mode::empty(), device)?;
        attributes.own(new);
        let mode = Some(crate::files::Mode::of(attributes.mode));
        crate::files::Permissions { mode, ..Default::default() }.enforce(new).map(drop)
    })
}

struct Attributes {
    /// Only root gives files away.
    owner: Option<(Uid, Gid)>,
    mode: u32,
    modified: i64,
}

impl Attributes {
    /// An owner's name counts for more than its number, if this host knows it.
    fn of(context: &Context, header: &Header) -> Self {
        type Find = fn(&Context, Option<&saltire_value::Value>) -> Result<Option<Account>>;
        let id = |find: Find, name: Option<&str>, number: io::Result<u64>| {
            let known = find(context, name.map(Into::into).as_ref()).ok().flatten();
            let number =
                number.ok().and_then(|id| u32::try_from(id).ok()).filter(|id| *id != u32::MAX);
            known.and_then(|account| account.id).or(number).unwrap_or(0)
        };
        let owner = geteuid().is_root().then(|| {
            let uid = id(Account::user, header.username().ok().flatten(), header.uid());
            let gid = id(Account::group, header.groupname().ok().flatten(), header.gid());
            (Uid::from_raw(uid), Gid::from_raw(gid))
        });
        let modified = header.mtime().ok().and_then(|time| time.try_into().ok()).unwrap_or(0);
        Self { owner, mode: header.mode().unwrap_or(0o600) & 0o7777, modified }
    }

    /// As in Salt, an owner that the file system refuses is no failure.
    fn own(&self, entry: Entry) {
        if let Some((uid, gid)) = self.owner {
            at::chownat(entry.folder, entry.name, Some(uid), Some(gid), AtFlags::SYMLINK_NOFOLLOW)
                .ok();
        }
    }

    fn apply(&self, file: impl AsFd) -> io::Result<()> {
        let is_refused =
            self.owner.is_some_and(|(uid, gid)| at::fchown(&file, Some(uid), Some(gid)).is_err());
        // Another user's set-id program must not become root's.
        let mode = if is_refused { self.mode & 0o1777 } else { self.mode };
        at::fchmod(&file, Mode::from_raw_mode(mode))?;
        let time = Timespec { tv_sec: self.modified, tv_nsec: 0 };
        Ok(at::futimens(&file, &Timestamps { last_access: time, last_modification: time })?)
    }
}
