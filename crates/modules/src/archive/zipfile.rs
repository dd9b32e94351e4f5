//! Zip archives.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use rustix::fs::{self as at, FileType, Mode};
use zip::read::ZipFile;
use zip::result::{ZipError, ZipResult};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, DateTime, ZipArchive, ZipWriter};

use super::target::write;
use super::{Archive, Kind, Target, relative};
use crate::error::os_error;
use crate::system::time_zone;
use crate::{Error, Result};

const MAX_LINK_LENGTH: u64 = 4096;

type Reader = BufReader<File>;

struct Member {
    name: String,
    /// `st_mode`, or 0 if the archive was not made on Unix.
    mode: u32,
    is_encrypted: bool,
}

impl Member {
    fn kind(&self) -> Kind {
        match FileType::from_raw_mode(self.mode) {
            FileType::Symlink => Kind::Link,
            _ if self.name.ends_with('/') => Kind::Folder,
            _ => Kind::File,
        }
    }
}

fn open(path: &Path) -> ZipResult<(ZipArchive<Reader>, Vec<Member>)> {
    let mut archive = ZipArchive::new(BufReader::new(File::open(path)?))?;
    let members = (0..archive.len()).map(|index| {
        let file = archive.by_index_raw(index)?;
        let (mode, is_encrypted) = (file.external_attributes() >> 16, file.encrypted());
        Ok(Member { name: file.name()?.into_owned(), mode, is_encrypted })
    });
    let members = members.collect::<ZipResult<_>>()?;
    Ok((archive, members))
}

fn members(archive: Archive) -> Result<Vec<Member>> {
    let Archive { path, shown } = archive;
    open(path).map(|(_, members)| members).map_err(|error| match error {
        ZipError::Io(error) if error.raw_os_error().is_some() => archive
            .fault(&format!("Failed to list contents of {shown}: {}", os_error(&error, path))),
        _ => archive.fault(&format!("{shown} is not a ZIP file")),
    })
}

/// A file's folder is listed even if it has no entry of its own.
pub(super) fn list(archive: Archive) -> Result<Vec<(Kind, String)>> {
    let (mut folders, mut others) = (BTreeSet::new(), Vec::new());
    for member in members(archive)? {
        let kind = member.kind();
        if kind != Kind::Link {
            folders.extend(member.name.rfind('/').map(|end| member.name[..=end].to_owned()));
        }
        others.extend((kind != Kind::Folder).then_some((kind, member.name)));
    }
    Ok(folders.into_iter().map(|name| (Kind::Folder, name)).chain(others).collect())
}

pub(crate) fn is_encrypted(archive: Archive) -> Result<bool> {
    Ok(members(archive)?.iter().any(|member| member.is_encrypted))
}

pub(crate) struct Unzip<'a> {
    /// Whole names.
    pub(crate) excludes: &'a [String],
    pub(crate) password: Option<&'a str>,
    pub(crate) extract_perms: bool,
}

impl Unzip<'_> {
    /// Returns the members' names.
    pub(crate) fn run(&self, path: &Path, dest: &Path) -> Result<Vec<String>> {
        self.extract(path, dest).map_err(Error::during("Exception encountered unpacking zipfile"))
    }

    fn extract(&self, path: &Path, dest: &Path) -> Result<Vec<String>, String> {
        let (mut archive, members) = open(path).map_err(|error| match error {
            ZipError::Io(error) if error.raw_os_error().is_some() => os_error(&error, path),
            _ => "File is not a zip file".to_owned(),
        })?;
        let wanted =
            || members.iter().enumerate().filter(|(_, it)| !self.excludes.contains(&it.name));
        let failed =
            |name: &str, error: &dyn std::error::Error| format!("Cannot extract '{name}': {error}");
        for (_, Member { name, .. }) in wanted() {
            relative(name).map_err(|error| failed(name, &error))?;
        }
        let target = fs::create_dir_all(dest).and_then(|()| Target::open(dest));
        let target = target.map_err(|error| os_error(&error, dest))?;
        for (index, member) in wanted() {
            let name = &member.name;
            let file = match (member.is_encrypted, self.password) {
                (false, _) => archive.by_index(index),
                (true, Some(password)) => archive.by_index_decrypt(index, password.as_bytes()),
                (true, None) => {
                    return Err(format!(
                        "File '{name}' is encrypted, password required for extraction"
                    ));
                }
            };
            let file = file.map_err(|error| match error {
                ZipError::InvalidPassword => format!("Bad password for file '{name}'"),
                error => failed(name, &error),
            })?;
            self.unpack(member, file, &target).map_err(|error| failed(name, &error))?;
        }
        Ok(wanted().map(|(_, member)| member.name.clone()).collect())
    }

    fn unpack(
        &self,
        member: &Member,
        mut file: ZipFile<Reader>,
        target: &Target,
    ) -> io::Result<()> {
        let path = Path::new(&member.name);
        let mode =
            (self.extract_perms && member.mode != 0).then(|| Mode::from_raw_mode(member.mode));
        match member.kind() {
            Kind::Folder => {
                let folder = target.folder(path, 0o777)?;
                Ok(mode.map_or(Ok(()), |mode| at::fchmod(folder, mode))?)
            }
            Kind::Link => target.prepare(path)?.replace(|new| {
                let mut link = Vec::new();
                file.take(MAX_LINK_LENGTH).read_to_end(&mut link)?;
                Ok(at::symlinkat(OsStr::from_bytes(&link), new.folder, new.name)?)
            }),
            Kind::File => target.prepare(path)?.replace(|new| {
                let written = write(new, if mode.is_some() { 0o600 } else { 0o666 }, &mut file)?;
                Ok(mode.map_or(Ok(()), |mode| at::fchmod(written, mode))?)
            }),
        }
    }
}

/// Writes each path into `out` under the name beside it. A folder's name ends in a slash.
pub(crate) fn create(out: &mut File, members: &[(PathBuf, String)], zip64: bool) -> Result<()> {
    let mut writer = ZipWriter::new(out);
    for (path, name) in members {
        let failed = format!("Exception encountered creating zipfile: {}", path.display());
        add(&mut writer, path, name, zip64).map_err(Error::during(failed))?;
    }
    writer.finish().map(drop).map_err(Error::during("Exception encountered creating zipfile"))
}

fn add(writer: &mut ZipWriter<&mut File>, path: &Path, name: &str, zip64: bool) -> ZipResult<()> {
    let metadata = fs::metadata(path)?;
    let options = SimpleFileOptions::default()
        .compression_method(CompressionMethod::Deflated)
        .unix_permissions(metadata.mode())
        .last_modified_time(local_time(metadata.mtime()).unwrap_or_default());
    if metadata.is_dir() {
        return writer.add_directory(name, options);
    }
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file").into());
    }
    writer.start_file(name, options.large_file(zip64))?;
    Ok(io::copy(&mut File::open(path)?, writer).map(drop)?)
}

fn local_time(seconds: i64) -> Option<DateTime> {
    let time = time_zone().to_datetime(Timestamp::from_second(seconds).ok()?);
    let [month, day, hour, minute, second] =
        [time.month(), time.day(), time.hour(), time.minute(), time.second()].map(i8::unsigned_abs);
    DateTime::from_date_and_time(time.year().try_into().ok()?, month, day, hour, minute, second)
        .ok()
}
