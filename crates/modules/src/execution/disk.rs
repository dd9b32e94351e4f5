//! File systems and block devices, as `df` and `blkid` see them.

use saltire_value::{Map, Value, map};

use crate::function::Function;
use crate::system::{self, TOOL_LIMIT, words};
use crate::{Context, Error, Result, function, functions};

/// The only letters that a caller can have passed to `df`.
const DF_FLAGS: &str = "aBhHiklPtTxv";

pub fn functions() -> Vec<Function<Context>> {
    functions![blkid, inodeusage, percent, usage]
}

/// Returns the size, the use and the free space of each mounted file system, in KiB.
///
/// `args` holds one-letter flags for `df`, such as `l` for local file systems only.
#[function]
fn usage(context: &Context, args: Option<String>) -> Result<Map> {
    let listing = df(context, "-P", flags(args, "disk.usage")?)?;
    let entry = |(mount, filesystem, [blocks, used, available, capacity]): Row| {
        let entry = map! {
            "filesystem" => filesystem,
            "1K-blocks" => blocks,
            "used" => used,
            "available" => available,
            "capacity" => capacity,
        };
        (mount.to_owned(), entry)
    };
    Ok(rows(&listing).map(entry).collect())
}

/// Returns the used and the free inodes of each mounted file system.
///
/// `args` holds one-letter flags for `df`, such as `l` for local file systems only.
#[function]
fn inodeusage(context: &Context, args: Option<String>) -> Result<Map> {
    let listing = df(context, "-iP", flags(args, "disk.inodeusage")?)?;
    let entry = |line| {
        let [filesystem, inodes, used, free, share, mount, ..] = words(line)[..] else {
            return None;
        };
        let entry = map! {
            "inodes" => inodes,
            "used" => used,
            "free" => free,
            "use" => share,
            "filesystem" => filesystem,
        };
        Some((mount, entry))
    };
    Ok(listing.lines().skip(1).filter_map(entry).collect())
}

/// Returns how full each mounted file system is, or only the one mounted at `args`.
#[function]
fn percent(context: &Context, args: Option<String>) -> Result<Value> {
    let listing = df(context, "-P", None)?;
    let mut all: Map = rows(&listing).map(|(mount, _, [.., capacity])| (mount, capacity)).collect();
    let Some(mount) = args.filter(|mount| !mount.is_empty()) else { return Ok(all.into()) };
    Ok(all.remove(&mount).unwrap_or_else(|| {
        tracing::error!("Nothing is mounted at '{mount}'");
        Map::new().into()
    }))
}

fn flags(letters: Option<String>, function: &str) -> Result<Option<String>> {
    let letters = letters.unwrap_or_default();
    if !letters.chars().all(|letter| DF_FLAGS.contains(letter)) {
        return Err(Error::Execution(format!("Invalid flag passed to {function}")));
    }
    Ok((!letters.is_empty()).then(|| format!("-{letters}")))
}

fn df(context: &Context, format: &str, flags: Option<String>) -> Result<String> {
    let arguments: Vec<_> = [format].into_iter().chain(flags.as_deref()).collect();
    tool(context, "df", &arguments)
}

/// A tool that fails on one device still lists the rest, so its failure only sets the return code.
fn tool(context: &Context, program: &str, arguments: &[&str]) -> Result<String> {
    let output = system::run(program, arguments, TOOL_LIMIT)?;
    if output.retcode != 0 {
        tracing::error!("'{program}' exited with {}: {}", output.retcode, output.stderr.trim());
        context.set_retcode(output.retcode);
    }
    Ok(output.stdout)
}

/// A mount point, its file system, and four figures.
type Row<'a> = (&'a str, String, [&'a str; 4]);

/// The name of a file system may have spaces in it, so it runs up to the first whole number.
fn rows(listing: &str) -> impl Iterator<Item = Row<'_>> {
    listing.lines().skip(1).map(words).filter_map(|words| {
        let is_number = |word: &&str| word.bytes().all(|byte| byte.is_ascii_digit());
        let (name, rest) = words.split_at(1 + words.iter().skip(1).position(is_number)?);
        let (figures, mount) = rest.split_first_chunk()?;
        Some((*mount.first()?, name.join(" "), *figures))
    })
}

/// Returns the UUID, the label, the type and the other attributes of block devices.
///
/// Give `device` for one device, or `token`, such as `TYPE=ext4`, for those with that attribute.
#[function]
fn blkid(context: &Context, device: Option<String>, token: Option<String>) -> Result<Map> {
    let given = |text: &String| !text.is_empty();
    let (device, token) = (device.filter(given), token.filter(given));
    let arguments = match (&device, &token) {
        (Some(device), _) => vec!["--", device],
        (None, Some(token)) => vec!["-t", token],
        (None, None) => Vec::new(),
    };
    if device.is_some() && token.is_some() {
        tracing::warn!("disk.blkid ignores 'token' when it is given 'device'");
    }
    Ok(tool(context, "blkid", &arguments)?.lines().filter_map(attributes).collect())
}

fn attributes(line: &str) -> Option<(&str, Map)> {
    let (device, rest) = line.split_once(": ")?;
    let parts: Vec<_> = rest.split('"').collect();
    let pairs =
        parts.as_chunks().0.iter().map(|[name, value]| (name.trim_matches([' ', '=']), *value));
    Some((device, pairs.collect()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_system_may_have_spaces_in_its_name() {
        let listing = "Filesystem 1024-blocks Used\n//nas/My Share 100 40 60 40% /mnt/nas\n";
        let expected = ("/mnt/nas", "//nas/My Share".to_owned(), ["100", "40", "60", "40%"]);
        assert_eq!(rows(listing).collect::<Vec<_>>(), [expected]);
    }

    #[test]
    fn only_known_letters_become_flags() {
        assert_eq!(flags(Some("al".into()), "disk.usage").unwrap().unwrap(), "-al");
        for letters in ["-sync", "l /etc", "l;"] {
            assert!(flags(Some(letters.into()), "disk.usage").is_err());
        }
    }

    #[test]
    fn an_empty_attribute_does_not_shift_the_rest() {
        let line = r#"/dev/sda1: LABEL="my disk" PARTLABEL="" TYPE="ext4""#;
        let expected = map! { "LABEL" => "my disk", "PARTLABEL" => "", "TYPE" => "ext4" };
        assert_eq!(attributes(line), Some(("/dev/sda1", expected)));
    }
}
