//! The name that a daemon takes when none is configured.

use std::net::ToSocketAddrs;
use std::path::{Path, PathBuf};
use std::{fs, io};

use saltire_value::Value;

use crate::host::{dotted_name, entries};
use crate::reader::{Reader, reader};
use crate::settings::Settings;
use crate::{Error, Place, decode_text, disk};

/// Salt looks for this under `root_dir`, whatever the configuration folder is.
const ID_FILE: &str = "etc/salt/minion_id";

/// The values of `minion_id_remove_domain`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RemoveDomain {
    None,
    Any,
    Only(String),
}

reader!(RemoveDomain => RemoveDomain, "true, false or a domain", |value| match value {
    off if !off.is_truthy() => Some(RemoveDomain::None),
    Value::Bool(true) => Some(RemoveDomain::Any),
    domain => domain.as_str().map(|domain| RemoveDomain::Only(domain.to_owned())),
});

impl RemoveDomain {
    fn apply<'a>(&self, name: &'a str) -> &'a str {
        let mut splits = name.match_indices('.').map(|(dot, _)| (&name[..dot], &name[dot + 1..]));
        let split = splits.find(|(_, domain)| match self {
            Self::None => false,
            Self::Any => true,
            Self::Only(unwanted) => domain.eq_ignore_ascii_case(unwanted),
        });
        split.map_or(name, |(host, _)| host)
    }
}

pub(crate) fn of_master(root_dir: &Path) -> String {
    stored_id(&root_dir.join(ID_FILE)).ok().flatten().unwrap_or_else(host_name) + "_master"
}

pub(crate) fn of_minion(settings: &mut Settings) -> Result<String, Error> {
    minion_id(settings, host_name)
}

fn minion_id(settings: &mut Settings, host_name: fn() -> String) -> Result<String, Error> {
    let file = settings.read::<PathBuf>("root_dir")?.join(ID_FILE);
    let caching = settings.read::<bool>("minion_id_caching")?;
    let known = match settings.read::<Option<String>>("id")? {
        Some(id) if settings.place("id") == Place::CommandLine => return Ok(id),
        None if caching => stored_id(&file)?,
        configured => configured,
    };
    let id = match known {
        Some(id) => id,
        None => {
            let mut name = host_name();
            if settings.read::<bool>("minion_id_lowercase")? {
                name = name.to_lowercase();
            }
            let id = settings.read::<RemoveDomain>("minion_id_remove_domain")?.apply(&name);
            if caching && let Err(error) = store_id(&file, id) {
                let message = format!("the minion's id cannot be saved: {error}");
                settings.warnings.push(Place::File(file).warning(message));
            }
            if id.parse::<std::net::Ipv4Addr>().is_ok() {
                return Ok(id.to_owned());
            }
            id.to_owned()
        }
    };
    Ok(match settings.read::<Option<String>>("append_domain")? {
        Some(domain) if !id.ends_with(&domain) && !id.ends_with('.') => format!("{id}.{domain}"),
        _ => id,
    })
}

fn stored_id(file: &Path) -> Result<Option<String>, Error> {
    let bytes = match fs::read(file) {
        Ok(bytes) => bytes,
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        Err(error) => {
            return Err(Place::File(file.into()).error(format!("cannot be read: {error}")));
        }
    };
    let text =
        decode_text(&bytes).map_err(|error| Place::Line(file.into(), error.line).error(error))?;
    let id = text.lines().next().map(str::trim);
    Ok(id.filter(|id| !matches!(*id, "" | "localhost")).map(str::to_owned))
}

fn store_id(file: &Path, id: &str) -> io::Result<()> {
    file.parent().map(|folder| crate::disk::make_folder(folder, 0o755)).transpose()?;
    disk::write(file, id.as_bytes(), 0o644)
}

/// The first name for this host that is not some form of "localhost".
fn host_name() -> String {
    let short = nix::unistd::gethostname().unwrap_or_default().to_string_lossy().into_owned();
    let read = |path| fs::read_to_string(path).unwrap_or_default();
    let hosts = read("/etc/hosts");
    let from_files = || {
        let files = [read("/etc/hostname"), read("/etc/nodename"), hosts.clone()].join("\n");
        let own_lines = entries(&files).filter(|words| match words.as_slice() {
            [address, _, ..] => address.starts_with("127.") || *address == "::1",
            _ => true,
        });
        own_lines.flatten().find(|name| is_distinctive(name)).map(str::to_owned)
    };
    let mut names = qualified(&short, &hosts).into_iter().chain([short]);
    let name = names.find(|name| is_distinctive(name));
    name.or_else(from_files).or_else(lowest_address).unwrap_or_else(|| "localhost".into())
}

/// Python's `socket.getfqdn`: the name of the host's address, or its first alias with a dot.
fn qualified(short: &str, hosts: &str) -> Option<String> {
    let address = (short, 0).to_socket_addrs().ok()?.next()?.ip();
    let name = dns_lookup::lookup_addr(&address).ok()?;
    Some(dotted_name(hosts, address, &name).to_owned())
}

fn is_distinctive(name: &str) -> bool {
    let generic = ["localhost", "ip6-", "ipv6-", "127.", "0.0.0", "::1", "fe00::", "fe02::"];
    let is_reverse_loopback = name.starts_with("1.0.0.") && name.contains("ip6.arpa");
    !name.is_empty() && !is_reverse_loopback && !generic.iter().any(|start| name.starts_with(start))
}

fn lowest_address() -> Option<String> {
    let interfaces = nix::ifaddrs::getifaddrs().ok()?;
    let addresses = interfaces.filter_map(|one| Some(one.address?.as_sockaddr_in()?.ip()));
    addresses.filter(|address| !address.is_loopback()).min().map(|address| address.to_string())
}

#[cfg(test)]
mod tests {
    use saltire_value::{Map, map};

    use super::*;

    fn id_under(root: &Path, options: Map) -> String {
        let mut values = map! { "root_dir" => root.to_str(), "minion_id_caching" => true };
        values.extend(options);
        minion_id(&mut values.into(), || "Web1.DC.Example.com".into()).unwrap()
    }

    #[test]
    fn a_derived_id_is_shaped_by_the_options() {
        let cases = [
            (map! {}, "Web1.DC.Example.com"),
            (map! { "minion_id_lowercase" => true }, "web1.dc.example.com"),
            (map! { "minion_id_remove_domain" => true }, "Web1"),
            (map! { "minion_id_remove_domain" => "example.com" }, "Web1.DC"),
            (map! { "minion_id_remove_domain" => "ample.com" }, "Web1.DC.Example.com"),
            (map! { "minion_id_remove_domain" => true, "append_domain" => "lan" }, "Web1.lan"),
            (map! { "id" => "DB", "minion_id_lowercase" => true }, "DB"),
            (map! { "id" => "db", "append_domain" => "lan" }, "db.lan"),
            (map! { "id" => "db.lan", "append_domain" => "lan" }, "db.lan"),
        ];
        for (options, expected) in cases {
            assert_eq!(id_under(tempfile::tempdir().unwrap().path(), options), expected);
        }
    }

    #[test]
    fn a_derived_id_is_stored_and_then_wins() {
        let root = tempfile::tempdir().unwrap();
        let (root, file) = (root.path(), root.path().join(ID_FILE));
        id_under(root, map! { "minion_id_caching" => false });
        assert!(!file.exists());
        id_under(root, map! { "minion_id_remove_domain" => true, "append_domain" => "lan" });
        assert_eq!(fs::read_to_string(&file).unwrap(), "Web1");
        assert_eq!(id_under(root, map! {}), "Web1");
        assert_eq!(of_master(root), "Web1_master");

        fs::write(&file, "\u{feff}db1 \r\nignored").unwrap();
        assert_eq!(id_under(root, map! {}), "db1");
        fs::write(&file, "localhost\n").unwrap();
        assert_eq!(id_under(root, map! {}), "Web1.DC.Example.com");
    }
}
