//! Fires for each file system that is as full as its threshold, or fuller.
//!
//! It asks only those that it was given. `disk.usage` asks them all, and so would hang with any one.

use std::fs;

use nix::sys::statvfs::statvfs;
use saltire_modules::Context;
use saltire_value::pattern::{Regex, python_regex};
use saltire_value::{Map, map};

use super::settings::{Settings, percentage, share};
use super::{Beacon, Result};

/// A pattern for mount points, and its threshold.
struct DiskUsage(Vec<(Regex, f64)>);

pub fn new(settings: &mut Settings) -> Result<Box<dyn Beacon>> {
    let mut rules = Vec::new();
    for (mount, threshold) in settings.take_rest() {
        let pattern = python_regex(&format!("{mount}$"))
            .map_err(|error| format!("'{mount}' is no regular expression: {error}"))?;
        rules.push((pattern, percentage(&mount, &threshold)?));
    }
    Ok(Box::new(DiskUsage(rules)))
}

impl Beacon for DiskUsage {
    fn look(&mut self, _: &Context, found: &mut Vec<Map>) -> Result<()> {
        let table = fs::read("/proc/mounts").map_err(|error| format!("/proc/mounts: {error}"))?;
        let mounts = mount_points(&String::from_utf8_lossy(&table));
        for (pattern, threshold) in &self.0 {
            for mount in mounts.iter().filter(|mount| pattern.matches_start(mount).unwrap_or(false))
            {
                match usage(mount) {
                    Ok(usage) if usage < *threshold => {}
                    Ok(usage) => found.push(map! { "diskusage" => usage, "mount" => mount }),
                    Err(error) => tracing::warn!("Cannot tell how full {mount} is: {error}"),
                }
            }
        }
        Ok(())
    }
}

fn mount_points(table: &str) -> Vec<String> {
    let unescape = |path: &str| {
        let escapes = [(r"\040", " "), (r"\011", "\t"), (r"\012", "\n"), (r"\134", r"\")];
        escapes.iter().fold(path.to_owned(), |path, (code, plain)| path.replace(code, plain))
    };
    table.lines().filter_map(|line| line.split(' ').nth(1)).map(unescape).collect()
}

/// As for `df`, the blocks that are kept for root count neither as used nor as free.
fn usage(mount: &str) -> nix::Result<f64> {
    let stats = statvfs(mount)?;
    let used = stats.blocks().saturating_sub(stats.blocks_free()) as f64;
    Ok(share(used, used + stats.blocks_available() as f64))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_mount_point_may_have_spaces_and_backslashes() {
        let table = r"tmpfs /mnt/my\040disk\134040 tmpfs rw 0 0";
        assert_eq!(super::mount_points(table), [r"/mnt/my disk\040"]);
    }
}
