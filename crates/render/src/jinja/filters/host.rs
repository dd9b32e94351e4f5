//! What asks the host: its files, its users, its resolver and its execution functions.

use std::collections::{BTreeSet, HashSet};
use std::fs::{self, File};
use std::io::Read;
use std::net::{SocketAddr, TcpStream, ToSocketAddrs};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::Duration;

use nix::unistd::{User, geteuid};
use saltire_jinja::{Args, Optional, Result, Session, Value, error, fail};
use saltire_value::is_binary;

use super::hashes::digest;
use super::network::Address;
use super::{Filters, failure, plain, string};

pub(super) const FILTERS: Filters = &[
    plain!("is_empty", |path| fs::metadata(string(&path)?).is_ok_and(|file| file.len() == 0)),
    plain!("is_bin_file", |path| is_binary_file(string(&path)?)),
    ("is_text_file", is_text_file),
    plain!("list_files", |path| list_files(string(&path)?)),
    ("file_hashsum", hash_file),
    plain!("get_uid", |name| user_id(&name)?),
    ("dns_check", resolve),
    ("which", which),
    ("http_query", |session, url, mut args| {
        args.positional.insert(0, url);
        call(session, "http_query", "http.query", args)
    }),
];

const TEXT_SAMPLE: i64 = 512;
const BINARY_SAMPLE: u64 = 2048;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(2);

fn call(session: &Session, filter: &str, function: &str, args: Args) -> Result<Value> {
    match session.global("salt").unwrap_or_default().item(session, &function.into())? {
        Value::Undefined(_) => {
            fail!("'{filter}' is not supported, because '{function}' is not available")
        }
        function => function.call(session, args),
    }
}

pub(super) fn ifelse(session: &Session, args: Args) -> Result<Value> {
    call(session, "ifelse", "match.ifelse", args)
}

fn which(session: &Session, program: Value, args: Args) -> Result<Value> {
    args.none("which")?;
    if !program.is_true()? {
        return Ok(Value::None);
    }
    call(session, "which", "cmd.which", vec![program].into())
}

fn start_of(path: &str, length: u64) -> Option<Vec<u8>> {
    let mut start = Vec::new();
    File::open(path).ok()?.take(length).read_to_end(&mut start).ok()?;
    Some(start)
}

fn is_binary_file(path: &str) -> bool {
    Path::new(path).is_file()
        && start_of(path, BINARY_SAMPLE).is_some_and(|start| is_binary(&start))
}

fn is_text_file(_: &Session, path: Value, args: Args) -> Result<Value> {
    let ([], [length]) = args.bind("is_text_file", [], ["blocksize"])?;
    let length = length.index_or(TEXT_SAMPLE)?.try_into().unwrap_or(u64::MAX);
    Ok(start_of(string(&path)?, length).is_some_and(|start| !is_binary(&start)).into())
}

/// The folder and all that lies under it, through links. Salt's order changes with each run.
fn list_files(root: &str) -> Value {
    let mut found = BTreeSet::from([root.to_owned()]);
    let (mut pending, mut visited) = (vec![Path::new(root).to_owned()], HashSet::new());
    while let Some(folder) = pending.pop() {
        if !fs::metadata(&folder).is_ok_and(|folder| visited.insert((folder.dev(), folder.ino()))) {
            continue;
        }
        let entries = fs::read_dir(&folder).into_iter().flatten().flatten();
        for path in BTreeSet::from_iter(entries.map(|entry| entry.path())).into_iter().rev() {
            found.insert(path.to_string_lossy().into_owned());
            pending.extend(path.is_dir().then_some(path));
        }
    }
    Value::list(found.into_iter().map(Value::from).collect())
}

fn hash_file(_: &Session, path: Value, args: Args) -> Result<Value> {
    // The size of the chunks makes no difference to the digest.
    let ([], [form, _]) = args.bind("file_hashsum", [], ["form", "chunk_size"])?;
    let path = string(&path)?;
    let file = File::open(path).map_err(|cause| error!("cannot read '{path}': {cause}"))?;
    digest(string(&form.unwrap_or_else(|| "sha256".into()))?, file).map(Value::from)
}

fn user_id(name: &Value) -> Result<Value> {
    let uid = match name {
        Value::None => Some(geteuid()),
        _ => User::from_name(string(name)?).map_err(failure)?.map(|user| user.uid),
    };
    Ok(uid.map_or(Value::None, |uid| Value::Int(uid.as_raw().into())))
}

/// The first address of a name that accepts a connection, or else simply the first.
fn resolve(_: &Session, name: Value, args: Args) -> Result<Value> {
    // In a template a failure is an error whatever `safe` says.
    let ([port], [_, ipv6]) = args.bind("dns_check", ["port"], ["safe", "ipv6"])?;
    let port: u16 = port.to_text()?.parse().map_err(|_| error!("{port:?} is not a port"))?;
    let name = string(&name)?;
    let mut found: Vec<SocketAddr> = (name, port).to_socket_addrs().into_iter().flatten().collect();
    if let Some(ipv6) = ipv6.given() {
        let wants_six = ipv6.is_true()? && found.iter().any(SocketAddr::is_ipv6);
        found.retain(|address| address.is_ipv6() == wants_six);
    }
    let answers =
        |address: &&SocketAddr| TcpStream::connect_timeout(address, CONNECT_TIMEOUT).is_ok();
    let chosen = match &found[..] {
        [] => fail!("DNS lookup or connection check of '{name}' failed."),
        [only] => only,
        [first, ..] => found.iter().find(answers).unwrap_or(first),
    };
    Ok(Address::from(chosen.ip()).bracketed().into())
}
