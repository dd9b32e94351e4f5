//! This process: who runs it, and in what surroundings.

use std::env;
use std::path::Path;

use nix::unistd::{Group, User, getegid, geteuid};
use saltire_value::{Map, Value, list, map};

use crate::system::installed;

fn variable(name: &str) -> Option<String> {
    env::var_os(name).map(|value| value.to_string_lossy().into_owned())
}

/// `None` if the folder has been removed.
pub fn cwd() -> Option<String> {
    env::current_dir().ok().map(|folder| folder.to_string_lossy().into_owned())
}

pub fn paths() -> Map {
    let path = variable("PATH").unwrap_or_default();
    map! { "path" => path.trim(), "systempath" => path.trim().split(':').collect::<Value>() }
}

pub fn shell() -> String {
    variable("SHELL").unwrap_or_else(|| "/bin/sh".to_owned())
}

pub fn owner() -> Map {
    let user = User::from_uid(geteuid()).ok().flatten();
    let group = user.as_ref().and_then(|user| Group::from_gid(user.gid).ok().flatten());
    map! {
        "username" => user.map(|user| user.name).unwrap_or_default(),
        "groupname" => group.map(|group| group.name).unwrap_or_default(),
        "pid" => std::process::id(),
        "gid" => getegid().as_raw(),
        "uid" => geteuid().as_raw(),
    }
}

/// Trees pick package names by `pythonversion`, so it describes the host's Python, if it has one.
/// The version is the major and minor number in the interpreter's file name.
pub fn python() -> Map {
    let found = installed("python3").find_map(|file| {
        let version = python_version(&file.canonicalize().ok()?)?;
        Some(map! { "pythonexecutable" => file.to_str()?, "pythonversion" => version })
    });
    found.unwrap_or_default()
}

fn python_version(interpreter: &Path) -> Option<Value> {
    let (_, minor) = interpreter.file_name()?.to_str()?.split_once("python3.")?;
    Some(list![3, minor.trim_end_matches(char::is_alphabetic).parse::<u32>().ok()?])
}

/// The `ps` grain: shell text that lists this host's processes.
pub fn listing_command(virtualization: Option<&str>, os_family: &str) -> &'static str {
    match (virtualization, os_family) {
        (Some("openvzhn"), _) => concat!(
            r#"ps -fH -p $(grep -l "^envID:[[:space:]]*0\$" /proc/[0-9]*/status"#,
            r#" | sed -e "s=/proc/\([0-9]*\)/.*=\1=")  | awk '{ $7=""; print }'"#,
        ),
        (_, "NILinuxRT") => "ps -o user,pid,ppid,tty,time,comm",
        _ => "ps -efHww",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_python_version_is_read_from_the_file_name_or_not_at_all() {
        let version = |file| python_version(Path::new(file));
        assert_eq!(version("/usr/bin/python3.11"), Some(list![3, 11]));
        assert_eq!(version("/usr/libexec/platform-python3.6"), Some(list![3, 6]));
        assert_eq!(version("/usr/bin/python3.13t"), Some(list![3, 13]));
        assert_eq!(version("/opt/shims/python3"), None);
    }
}
