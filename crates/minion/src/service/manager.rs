//! Whoever has started this daemon: systemd, or a command with `-d` that waits to hear of it.

// Forking and changing the environment are safe only while there is one thread.
#![allow(unsafe_code)]

use std::fs::File;
use std::io::{self, PipeWriter, Read, Write};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram};
use std::sync::{Mutex, OnceLock};
use std::{env, fs};

use nix::sys::wait::{WaitStatus, waitpid};
use nix::unistd::{self, ForkResult, User};
use saltire_transport::lock;

static SYSTEMD: OnceLock<UnixDatagram> = OnceLock::new();
static WAITING_COMMAND: Mutex<Option<PipeWriter>> = Mutex::new(None);

/// Takes up systemd's socket, and hides it from the programs that the daemon starts.
pub fn meet() -> io::Result<()> {
    let Some(name) = env::var_os("NOTIFY_SOCKET") else { return Ok(()) };
    let address = match name.as_bytes().strip_prefix(b"@") {
        Some(name) => SocketAddr::from_abstract_name(name),
        None => SocketAddr::from_pathname(&name),
    };
    let socket = UnixDatagram::unbound()?;
    socket.connect_addr(&address?)?;
    socket.set_nonblocking(true)?;
    SYSTEMD.get_or_init(|| socket);
    check_for_threads()?;
    for name in ["NOTIFY_SOCKET", "WATCHDOG_USEC", "WATCHDOG_PID"] {
        // SAFETY: there is no other thread.
        unsafe { env::remove_var(name) };
    }
    Ok(())
}

/// Gives the programs that this process starts the home of the account that it has taken on.
pub fn move_in(user: &User) -> io::Result<()> {
    check_for_threads()?;
    // SAFETY: there is no other thread.
    unsafe {
        env::set_var("HOME", &user.dir);
        env::set_var("USER", &user.name);
    }
    Ok(())
}

/// Goes on in the background, where it gives `None`. The command itself gets its exit code, once
/// the daemon has [`started`] or has failed to.
pub fn detach() -> io::Result<Option<u8>> {
    let (mut news, writer) = io::pipe()?;
    check_for_threads()?;
    // SAFETY: there is no other thread.
    let ForkResult::Parent { child } = (unsafe { unistd::fork() })? else {
        unistd::setsid()?;
        unistd::chdir("/")?;
        *lock(&WAITING_COMMAND) = Some(writer);
        return Ok(None);
    };
    drop(writer);
    if news.read_exact(&mut [0]).is_ok() {
        return Ok(Some(0));
    }
    Ok(Some(if let WaitStatus::Exited(_, code @ 1..) = waitpid(child, None)? {
        code as u8
    } else {
        1
    }))
}

pub(super) fn started() {
    tell("READY=1");
    let Some(mut command) = lock(&WAITING_COMMAND).take() else { return };
    let mut leave_terminal = || {
        let nothing = File::options().read(true).write(true).open("/dev/null")?;
        unistd::dup2_stdin(&nothing)?;
        unistd::dup2_stdout(&nothing)?;
        unistd::dup2_stderr(&nothing)?;
        command.write_all(&[0])
    };
    if let Err(error) = leave_terminal() {
        tracing::warn!("The command that started this daemon may still wait for it: {error}");
    }
}

pub(super) fn is_listening() -> bool {
    SYSTEMD.get().is_some()
}

/// Sends lines of `sd_notify`'s protocol, if systemd listens.
pub fn tell(lines: &str) {
    if let Some(Err(error)) = SYSTEMD.get().map(|socket| socket.send(lines.as_bytes())) {
        tracing::debug!("systemd was not told {lines:?}: {error}");
    }
}

fn check_for_threads() -> io::Result<()> {
    match fs::read_dir("/proc/self/task")?.count() {
        1 => Ok(()),
        _ => Err(io::Error::other("a thread has been started too early")),
    }
}
