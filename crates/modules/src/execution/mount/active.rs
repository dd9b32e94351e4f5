//! What is mounted now.

use std::fs;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::Path;

use saltire_value::{Map, Value, map};

use crate::files::paths;
use crate::function::Arguments;
use crate::system::settings::{self, unescape};
use crate::system::{Local, Machine};
use crate::{Context, Result};

const TAGS: [&str; 4] = ["UUID", "LABEL", "PARTUUID", "PARTLABEL"];

/// A line of `/proc/self/mountinfo`.
pub(crate) struct Mount {
    id: String,
    parent: String,
    /// The device's `major:minor`.
    number: String,
    root: String,
    /// As the kernel escapes it.
    pub(super) listed_point: String,
    pub(crate) options: Vec<String>,
    fstype: String,
    /// As Salt shows it, with `\ ` for a space.
    pub(crate) device: String,
    pub(crate) super_options: Vec<String>,
}

pub(crate) fn real(path: &str) -> String {
    paths::real(path).to_string_lossy().into_owned()
}

/// A device's name, however its spaces were written.
pub(crate) fn plain(device: &str) -> String {
    unescape(&device.replace("\\ ", " "))
}

/// `UUID=...` and its like, as the tag and its value.
pub(crate) fn tag_of(device: &str) -> Option<(&'static str, &str)> {
    let (tag, value) = device.split_once('=')?;
    Some((TAGS.into_iter().find(|known| known.eq_ignore_ascii_case(tag))?, value.trim_matches('"')))
}

/// The tags of one block device, or of all.
pub(crate) fn block_devices(context: &Context, device: Option<&str>) -> Result<Map> {
    if !Local.has_program("blkid") {
        return Ok(Map::new());
    }
    let arguments = Arguments { positional: vec![device.into()], keyword: Map::new() };
    let devices = context.call("disk.blkid", arguments)?;
    // To find no device is no failure here.
    context.set_retcode(0);
    Ok(devices.into_map().unwrap_or_default())
}

/// The paths that a device's name or tag stands for.
pub(crate) fn resolve(context: &Context, device: &str) -> Result<Vec<String>> {
    let Some((tag, wanted)) = tag_of(device) else { return Ok(vec![real(&plain(device))]) };
    let is_wanted =
        |held: &str| held == wanted || tag.ends_with("UUID") && held.eq_ignore_ascii_case(wanted);
    let devices = block_devices(context, None)?;
    let found = devices
        .iter()
        .filter(|(_, tags)| tags.get(tag).and_then(Value::as_str).is_some_and(is_wanted));
    Ok(found.filter_map(|(path, _)| path.as_str()).map(real).collect())
}

impl Mount {
    fn parse(line: &str) -> Option<Self> {
        let (own, shared) = line.split_once(" - ")?;
        let own: Vec<_> = own.split(' ').map(str::to_owned).collect();
        let [id, parent, number, root, listed_point, options] = own.first_chunk()?.clone();
        let shared: Vec<_> = shared.splitn(3, ' ').map(|it| it.replace("\\040", "\\ ")).collect();
        let [fstype, device, super_options] = shared.try_into().ok()?;
        let list = |text: String| text.split(',').map(str::to_owned).collect();
        let (options, super_options) = (list(options), list(super_options));
        Some(Self {
            id,
            parent,
            number,
            root,
            listed_point,
            options,
            fstype,
            device,
            super_options,
        })
    }

    /// In the order in which they were made.
    pub(super) fn all() -> Result<Vec<Self>> {
        let lines = settings::read("/proc/self/mountinfo")?;
        Ok(lines.iter().filter_map(|line| Self::parse(line)).collect())
    }

    /// The topmost at `path`. Links are followed only if need be, as that hangs on a dead server.
    pub(crate) fn at(path: &str) -> Result<Option<Self>> {
        let mut all = Self::all()?;
        let find =
            |path: &str| all.iter().rposition(|it| Path::new(&it.point()) == Path::new(path));
        Ok(find(path).or_else(|| find(&real(path))).map(|index| all.swap_remove(index)))
    }

    /// The one that `path` lies on.
    pub(crate) fn holding(path: &str) -> Result<Option<Self>> {
        let path = paths::real(path);
        let above = Self::all()?.into_iter().filter(|mount| path.starts_with(mount.point()));
        Ok(above.max_by_key(|mount| mount.listed_point.len()))
    }

    pub(crate) fn point(&self) -> String {
        unescape(&self.listed_point)
    }

    /// The file behind a loop device, or else the device.
    pub(crate) fn source(&self) -> String {
        let file = Local.read_trimmed(&format!("/sys/dev/block/{}/loop/backing_file", self.number));
        file.unwrap_or_else(|| plain(&self.device))
    }

    /// Whether this is a mount of `device`, under any of its names.
    pub(crate) fn is_of(&self, context: &Context, device: &str) -> Result<bool> {
        // FUSE drops the `sshfs#` of `sshfs#host:/path`.
        let is_helper = |helper: &str| helper.chars().all(|c| c.is_alphanumeric() || c == '_');
        let device =
            device.split_once('#').filter(|(it, _)| is_helper(it)).map_or(device, |it| it.1);
        let source = self.source();
        if plain(device).trim_end_matches('/') == source.trim_end_matches('/') {
            return Ok(true);
        }
        let names = [real(&source), real(&plain(&self.device))];
        let has_number = |path: &String| {
            let node = fs::metadata(path).ok().filter(|node| node.file_type().is_block_device());
            let number = |node| format!("{}:{}", rustix::fs::major(node), rustix::fs::minor(node));
            node.is_some_and(|node| number(node.rdev()) == self.number)
        };
        Ok(resolve(context, device)?.iter().any(|path| names.contains(path) || has_number(path)))
    }

    /// Whether this shows the very file or folder `source`, as a bind mount does.
    pub(crate) fn shows(&self, source: &str) -> Result<bool> {
        let identity = |path: &str| {
            let found = fs::metadata(path).map_err(crate::Error::on(path.as_ref()))?;
            Ok::<_, crate::Error>((found.dev(), found.ino()))
        };
        Ok(identity(&plain(source))? == identity(&self.point())?)
    }

    /// As `/proc/mounts` has it, where the options of the mount and of its file system are one list.
    pub(super) fn summary(&self) -> Map {
        let mut options = self.options.clone();
        let mut shared = self.super_options.iter().cloned();
        if let (Some(own), Some(access)) = (options.first_mut(), shared.next())
            && access == "ro"
        {
            *own = access;
        }
        options.extend(shared);
        map! {
            "device" => &self.device,
            "alt_device" => self.source(),
            "fstype" => &self.fstype,
            "opts" => options,
        }
    }

    pub(super) fn details(&self, block_devices: &Map) -> Map {
        let tag = |name| block_devices.get(self.device.as_str())?.get(name)?.as_str();
        let (major, minor) = self.number.split_once(':').unwrap_or_default();
        map! {
            "mountid" => &self.id,
            "parentid" => &self.parent,
            "major" => major,
            "minor" => minor,
            "root" => &self.root,
            "opts" => self.options.clone(),
            "fstype" => &self.fstype,
            "device" => &self.device,
            "alt_device" => self.source(),
            "superopts" => self.super_options.clone(),
            "device_uuid" => tag("UUID").map(str::to_lowercase),
            "device_label" => tag("LABEL"),
        }
    }
}
