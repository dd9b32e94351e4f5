//! Whether a mount has the options that are asked for, though the kernel words them in its own way.

use saltire_value::{Map, Value, python};

use crate::accounts::{find_group, find_user};
use crate::execution::mount::active::Mount;
use crate::function::{Items, Parameters, any_number};

/// Those that are for `mount` or its helpers, and which the kernel never shows.
const UNSEEN: &str = "_netdev auto backup-volfile-servers bg bind defaults delay_connect group \
    intr loop noauto nobootwait nofail nointr nonempty nouser owner rbind reconnect remount soft \
    transform_symlinks user users";

/// The same, for options with a value.
const UNSEEN_KEYS: &str =
    "actimeo comment credentials direct-io-mode password port retry secretfile";

/// The kernel shows the second of each pair, and for the first shows nothing.
const OPPOSITES: [(&str, &str); 8] = [
    ("rw", "ro"),
    ("exec", "noexec"),
    ("suid", "nosuid"),
    ("dev", "nodev"),
    ("atime", "noatime"),
    ("diratime", "nodiratime"),
    ("strictatime", "relatime"),
    ("async", "sync"),
];

/// A state's additions to what is known about options.
#[derive(Parameters)]
pub(super) struct Hints {
    extra_mount_invisible_options: Items,
    extra_mount_invisible_keys: Items,
    extra_mount_ignore_fs_keys: Option<Map>,
    extra_mount_translate_options: Option<Map>,
    hidden_opts: Items,
}

fn key(option: &str) -> &str {
    option.split('=').next().unwrap_or(option)
}

fn kibibytes(size: &str) -> Option<u64> {
    let unit = "kmgt".find(size.chars().last()?.to_ascii_lowercase())?;
    size[..size.len() - 1].parse::<u64>().ok()?.checked_mul(1 << (10 * unit))
}

pub(super) fn contradict(one: &str, other: &str) -> bool {
    OPPOSITES.contains(&(one, other)) || OPPOSITES.contains(&(other, one))
}

impl Hints {
    fn hides_key(&self, fstype: &str, key: &str) -> bool {
        let ignored = self.extra_mount_ignore_fs_keys.as_ref().and_then(|all| all.get(fstype));
        UNSEEN_KEYS.split(' ').any(|unseen| unseen == key)
            || self.extra_mount_invisible_keys.0.iter().any(|unseen| unseen == key)
            || any_number(ignored).contains(&Value::from(key))
            || (fstype, key) == ("ramfs", "size")
    }

    /// An option as the kernel would show it. One that it would not show loses its value, which may
    /// be a password.
    pub(super) fn spell(&self, fstype: &str, option: &str) -> String {
        let translations = self.extra_mount_translate_options.as_ref();
        let option = match translations.and_then(|all| all.get(option)) {
            Some(translation) => python::str(translation),
            None if matches!(option, "tcp" | "udp") => format!("proto={option}"),
            None => option.to_owned(),
        };
        let respelt = option.split_once('=').and_then(|pair| match pair {
            (key, _) if self.hides_key(fstype, key) => Some(key.to_owned()),
            ("size", size) => Some(format!("size={}k", kibibytes(size)?)),
            ("user", name) if fstype == "cifs" => Some(format!("username={name}")),
            ("uid", name) => Some(format!("uid={}", find_user(name).ok()??.uid)),
            ("gid", name) => Some(format!("gid={}", find_group(name).ok()??.gid)),
            ("mode", mode) if fstype == "tmpfs" => {
                Some(format!("mode={:03o}", u32::from_str_radix(mode, 8).ok()?))
            }
            _ => None,
        });
        respelt.unwrap_or(option)
    }

    fn is_unseen(&self, fstype: &str, option: &str) -> bool {
        let given = self.extra_mount_invisible_options.0.iter().chain(&self.hidden_opts.0);
        UNSEEN.split(' ').chain(given.map(String::as_str)).any(|unseen| unseen == option)
            || self.hides_key(fstype, option)
            || option.to_lowercase().starts_with("x-")
            // These are what tmpfs has unless it is told otherwise.
            || fstype == "tmpfs" && matches!(option, "mode=1777" | "uid=0" | "gid=0")
    }

    /// Those of `wanted` that `mount` lacks, sorted. One that the kernel may spell otherwise, or keep
    /// to itself, counts as held if it was among the options `last` given.
    pub(super) fn lacking(
        &self,
        mount: &Mount,
        fstype: &str,
        wanted: &[String],
        last: &[String],
    ) -> Vec<String> {
        let shown = || mount.options.iter().chain(&mount.super_options);
        let shows = |option: &str| shown().any(|held| held == option);
        let lacks = |given: &String| {
            let option = self.spell(fstype, given);
            let is_held = match OPPOSITES.iter().find(|(on, off)| option == *on || option == *off) {
                Some((on, off)) => shows(off) != (option == *on),
                None if key(&option) == "size"
                    && option.ends_with('k')
                    && shown().any(|it| key(it) == "size") =>
                {
                    shows(&option)
                }
                None => shows(&option) || last.contains(given),
            };
            let is_unseen = self.is_unseen(fstype, &option) || self.is_unseen(fstype, given);
            (!is_held && !is_unseen).then_some(option)
        };
        let mut lacking: Vec<_> = wanted.iter().filter_map(lacks).collect();
        lacking.sort();
        lacking
    }
}
