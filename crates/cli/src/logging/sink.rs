//! Where log lines go: the console, a file or syslog.

use std::fs::{DirBuilder, File, OpenOptions};
use std::io::{self, Write};
use std::net::{ToSocketAddrs, UdpSocket};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, fchown};
use std::os::unix::net::UnixDatagram;
use std::path::{Path, PathBuf};

use nix::unistd::{Uid, User};
use socket2::{Domain, Socket, Type};
use tracing::Level;

/// Syslog's facilities, in the order of their numbers.
const FACILITIES: &str = "KERN USER MAIL DAEMON AUTH SYSLOG LPR NEWS UUCP CRON AUTHPRIV FTP NTP \
    SECURITY CONSOLE SOLCRON LOCAL0 LOCAL1 LOCAL2 LOCAL3 LOCAL4 LOCAL5 LOCAL6 LOCAL7";

pub(super) enum Sink {
    Console,
    /// Standard error too, where systemd reads it.
    Journal,
    File(LogFile),
    Syslog {
        facility: usize,
        route: Route,
    },
}

/// Neither socket blocks, so a stalled syslog loses lines but does not stop the daemon.
pub(super) enum Route {
    Unix(UnixDatagram, PathBuf),
    Udp(UdpSocket),
}

impl Sink {
    pub fn of_stderr() -> Self {
        let stream =
            rustix::fs::fstat(io::stderr()).map(|it| format!("{}:{}", it.st_dev, it.st_ino));
        let is_journal = stream.is_ok_and(|stream| std::env::var("JOURNAL_STREAM") == Ok(stream));
        if is_journal { Self::Journal } else { Self::Console }
    }

    /// Opens a path or a syslog address. A file that root creates is given to `owner`.
    pub fn open(destination: &Path, owner: &str) -> io::Result<Self> {
        let Some((scheme, address)) = destination.to_str().and_then(|text| text.split_once("://"))
        else {
            let (path, owner) = (destination.to_owned(), owner.to_owned());
            return Ok(Self::File(LogFile { file: append_to(&path, &owner)?, path, owner }));
        };
        let address = address.trim_end_matches('/');
        let last = address.rsplit_once('/').map(|(before, last)| (before, last.to_uppercase()));
        let named = last.as_ref().and_then(|(at, last)| Some((*at, last.strip_prefix("LOG_")?)));
        let (address, name) = named.unwrap_or((address, "USER"));
        let facility = FACILITIES.split(' ').position(|facility| facility == name);
        let facility =
            facility.ok_or_else(|| io::Error::other(format!("LOG_{name} is not a facility")))?;
        Ok(Self::Syslog { facility, route: Route::open(scheme, address)? })
    }

    pub fn write(&mut self, level: Level, line: &str) -> io::Result<()> {
        let severity = match level {
            Level::ERROR => 3,
            Level::WARN => 4,
            Level::INFO => 6,
            Level::DEBUG | Level::TRACE => 7,
        };
        match self {
            Self::Console => {
                crate::progress::aside(|| io::stderr().write_all(format!("{line}\n").as_bytes()))
            }
            // In one write, so that the lines of several processes do not mix.
            Self::File(log) => log.current().write_all(format!("{line}\n").as_bytes()),
            Self::Journal => {
                let lines: String =
                    line.lines().map(|line| format!("<{severity}>{line}\n")).collect();
                io::stderr().write_all(lines.as_bytes())
            }
            Self::Syslog { facility, route } => {
                route.send(format!("<{}>{line}\0", *facility * 8 + severity).as_bytes())
            }
        }
    }
}

impl Route {
    fn open(scheme: &str, address: &str) -> io::Result<Self> {
        match scheme {
            "file" => {
                let socket = UnixDatagram::unbound()?;
                socket.set_nonblocking(true)?;
                socket.connect(address)?;
                Ok(Self::Unix(socket, address.into()))
            }
            "udp" => {
                let on_usual_port = |_| (address.trim_matches(['[', ']']), 514).to_socket_addrs();
                let server = address.to_socket_addrs().or_else(on_usual_port)?.next();
                let server = server.ok_or_else(|| io::Error::other("the host has no address"))?;
                let socket = Socket::new(Domain::for_address(server), Type::DGRAM, None)?;
                socket.set_nonblocking(true)?;
                socket.connect(&server.into())?;
                Ok(Self::Udp(socket.into()))
            }
            _ => Err(io::Error::other("only file:// and udp:// addresses are supported")),
        }
    }

    fn send(&self, datagram: &[u8]) -> io::Result<()> {
        match self {
            // By its path, which still works after syslog restarts.
            Self::Unix(socket, path) => socket.send_to(datagram, path),
            Self::Udp(socket) => socket.send(datagram),
        }
        .map(drop)
    }
}

pub(super) struct LogFile {
    path: PathBuf,
    owner: String,
    file: File,
}

impl LogFile {
    /// Follows the path to a new file after `logrotate` has moved the old one.
    fn current(&mut self) -> &File {
        let identity = |metadata: std::fs::Metadata| (metadata.dev(), metadata.ino());
        if self.path.metadata().map(identity).ok() != self.file.metadata().map(identity).ok()
            && let Ok(file) = append_to(&self.path, &self.owner)
        {
            self.file = file;
        }
        &self.file
    }
}

fn append_to(path: &Path, owner: &str) -> io::Result<File> {
    let mut options = OpenOptions::new();
    options.append(true).mode(0o640);
    match options.open(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {}
        opened => return opened,
    }
    if let Some(folder) = path.parent() {
        // Open to all, since `owner` may not be the one who makes it. The file itself is private.
        DirBuilder::new().recursive(true).mode(0o755).create(folder)?;
    }
    // Only a file made here changes hands, so a planted link cannot win its target for `owner`.
    let file = match options.clone().create_new(true).open(path) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => return options.open(path),
        created => created?,
    };
    if Uid::effective().is_root()
        && let Some(user) = User::from_name(owner)?
    {
        fchown(&file, Some(user.uid.as_raw()), None)?;
    }
    Ok(file)
}
