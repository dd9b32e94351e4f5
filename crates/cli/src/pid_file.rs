//! The file in which a daemon records its process id.

use std::fs::File;
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use saltire_config::disk;

pub struct PidFile {
    path: PathBuf,
    file: File,
}

impl PidFile {
    /// The file of a daemon that is running is left alone.
    pub fn write(path: &Path) -> io::Result<Self> {
        let other =
            disk::read_text(path).ok().flatten().and_then(|text| text.trim().parse::<u32>().ok());
        let name_of = |process: &str| std::fs::read(format!("/proc/{process}/comm")).ok();
        if other.is_some_and(|other| {
            other != std::process::id() && name_of(&other.to_string()) == name_of("self")
        }) {
            return Err(disk::at(path)(io::Error::other(
                "it names another daemon that is running",
            )));
        }
        path.parent().map_or(Ok(()), |folder| disk::make_folder(folder, 0o755))?;
        disk::write(path, std::process::id().to_string().as_bytes(), 0o644)?;
        let file = File::options().write(true).custom_flags(nix::libc::O_NOFOLLOW).open(path);
        Ok(Self { path: path.to_owned(), file: file.map_err(disk::at(path))? })
    }
}

impl Drop for PidFile {
    fn drop(&mut self) {
        // A daemon that has left root may be unable to remove it, but must leave no stale id.
        if disk::remove(&self.path).is_err() {
            self.file.set_len(0).ok();
        }
    }
}
