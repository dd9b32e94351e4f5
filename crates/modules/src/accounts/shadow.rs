use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};
use std::{array, thread};

use jiff::Timestamp;
use rustix::fs::{FlockOperation, fcntl_lock};
use rustix::io::Errno;
use saltire_value::{Map, Value, map, python};

use super::Accounts;
use crate::system::time_zone;
use crate::{Error, Result, files};

const FIELDS: usize = 9;

/// As long as the C library's `lckpwdf` waits.
const LOCK_LIMIT: Duration = Duration::from_secs(15);

/// The numbers in a line of `/etc/shadow`, in their order there.
#[derive(Clone, Copy, PartialEq)]
pub enum Ageing {
    LastChange,
    Min,
    Max,
    Warn,
    Inactive,
    Expire,
}

impl Ageing {
    const ALL: [Self; 6] =
        [Self::LastChange, Self::Min, Self::Max, Self::Warn, Self::Inactive, Self::Expire];

    fn key(self) -> &'static str {
        ["lstchg", "min", "max", "warn", "inact", "expire"][self as usize]
    }

    fn flag(self) -> &'static str {
        ["-d", "-m", "-M", "-W", "-I", "-E"][self as usize]
    }
}

/// A line of `/etc/shadow`. For a user who has none, every part is empty.
#[derive(Default)]
pub struct Shadow {
    pub name: String,
    pub hash: String,
    days: Option<[i64; 6]>,
}

impl Shadow {
    fn parse(line: &str) -> Option<Self> {
        let mut fields = line.trim().split(':');
        let (name, hash) = (fields.next()?.to_owned(), fields.next()?.to_owned());
        let days = array::from_fn(|_| fields.next().and_then(|it| it.parse().ok()).unwrap_or(-1));
        Some(Self { name, hash, days: Some(days) })
    }

    pub fn exists(&self) -> bool {
        self.days.is_some()
    }

    pub fn is_locked(&self) -> bool {
        self.hash.starts_with('!')
    }

    pub fn get(&self, ageing: Ageing) -> Value {
        self.days.map_or_else(|| "".into(), |days| days[ageing as usize].into())
    }

    pub fn info(&self) -> Map {
        let mut info = map! { "name" => &self.name, "passwd" => &self.hash };
        info.extend(Ageing::ALL.map(|ageing| (ageing.key().into(), self.get(ageing))));
        info
    }
}

impl Accounts<'_> {
    pub fn shadows(self) -> Result<Vec<Shadow>> {
        Ok(self.read("shadow")?.lines().filter_map(Shadow::parse).collect())
    }

    /// A file that cannot be read, as for anyone but root, has no lines.
    pub fn shadow(self, name: &str) -> Shadow {
        self.shadows().into_iter().flatten().find(|line| line.name == name).unwrap_or_default()
    }

    pub fn set_ageing(self, name: &str, ageing: Ageing, days: &Value) -> Result<bool> {
        let shadow = self.shadow(name);
        if !shadow.exists() || shadow.get(ageing) == *days {
            return Ok(shadow.exists());
        }
        self.tool("chage").option(ageing.flag(), Some(python::str(days))).name(name)?.succeeds()
    }

    pub fn delete_password(self, name: &str) -> Result<bool> {
        self.tool("passwd").words(&["-d"]).name(name)?.run()?;
        let shadow = self.shadow(name);
        Ok(shadow.exists() && shadow.hash.is_empty())
    }

    pub fn set_locked(self, name: &str, locked: bool) -> Result<bool> {
        let shadow = self.shadow(name);
        if !shadow.exists() || shadow.is_locked() == locked {
            return Ok(shadow.exists());
        }
        self.tool("passwd").words(&[if locked { "-l" } else { "-u" }]).name(name)?.run()?;
        Ok(self.shadow(name).is_locked() == locked)
    }

    /// Edits the file itself, since any user can read the command line of `usermod -p`.
    pub fn set_password(self, name: &str, hash: &str) -> Result<bool> {
        super::crypt::check(hash)?;
        if self.user(name)?.is_none() {
            tracing::warn!("User '{name}' does not exist, so has no password to set");
            return Ok(false);
        }
        // The lock on the file belongs to the process, and so does not keep its threads apart.
        static WRITER: Mutex<()> = Mutex::new(());
        let _writing = WRITER.lock().unwrap_or_else(PoisonError::into_inner);
        let (path, lock_path) = (self.etc("shadow"), self.etc(".pwd.lock"));
        let _lock = lock(&lock_path).map_err(Error::on(&lock_path))?;
        let new = with_password(&fs::read(&path).map_err(Error::on(&path))?, name, hash, today());
        files::replace(&path, None, |file| file.write_all(&new).map_err(Error::on(&path)))?;
        Ok(true)
    }
}

/// Takes the lock that `passwd`, `useradd` and PAM take.
fn lock(path: &Path) -> io::Result<File> {
    let file = File::options().append(true).create(true).mode(0o600).open(path)?;
    let start = Instant::now();
    loop {
        match fcntl_lock(&file, FlockOperation::NonBlockingLockExclusive) {
            Err(Errno::AGAIN | Errno::ACCESS) if start.elapsed() < LOCK_LIMIT => {
                thread::sleep(Duration::from_millis(20));
            }
            taken => return Ok(taken.map(|()| file)?),
        }
    }
}

/// Days since 1970, by the local calendar.
fn today() -> i64 {
    let now = Timestamp::now();
    (now.as_second() + i64::from(time_zone().to_offset(now).seconds())) / 86_400
}

fn with_password(file: &[u8], name: &str, hash: &str, day: i64) -> Vec<u8> {
    let mut lines: Vec<_> = file.split(|byte| *byte == b'\n').collect();
    lines.pop_if(|last| last.is_empty());
    let start = format!("{name}:");
    if !lines.iter().any(|line| line.starts_with(start.as_bytes())) {
        lines.push(start.as_bytes());
    }
    let day = day.to_string();
    let mut new = Vec::new();
    for line in lines {
        let mut fields: Vec<_> = line.split(|byte| *byte == b':').collect();
        if line.starts_with(start.as_bytes()) {
            fields.resize(FIELDS, b"");
            (fields[1], fields[2]) = (hash.as_bytes(), day.as_bytes());
        }
        new.extend(fields.join(&b':'));
        new.push(b'\n');
    }
    new
}
