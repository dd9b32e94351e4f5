//! The file server, in the shapes that Salt's minions expect.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::time::{Duration, Instant};

use saltire_modules::files::{Chunk, FileHash, FileServer, Files, Found, Listing, gzip};
use saltire_protocol::request::{FileName, Prefix, Request};
use saltire_value::{Map, Value, list, map};

use super::Failure;
use crate::daemon::Master;

/// How long the master works on answers that may never be used.
const SPARE_TIME: Duration = Duration::from_millis(50);

/// Reads the disk, so it belongs on a thread that may block.
pub fn answer(master: &Master, files: &FileServer, request: Request) -> Result<Value, Failure> {
    let find = |file: &FileName| files.find(&file.saltenv, &file.path).map_err(Failure::bad);
    let list = |listing, Prefix { saltenv, prefix }| {
        files.list(listing, &saltenv, &prefix.unwrap_or_default()).map(Value::from)
    };
    match request {
        Request::ServeFile { file, loc, gzip } => {
            serve(master, find(&file)?.map(|(_, found)| found), loc, gzip).map(Value::from)
        }
        Request::FileHash(FileName { path, saltenv }) => {
            files.hash(&saltenv, &path).map(|hash| hash.map_or_else(|| "".into(), hash_value))
        }
        Request::FileHashAndStat(file) => match find(&file)? {
            Some((_, found)) => {
                files.hash_of(&found).map(|hash| list![hash_value(hash), stat(&found.metadata)])
            }
            None => Ok(list!["", ()]),
        },
        Request::FileFind(file) => Ok(Value::Map(match find(&file)? {
            Some((backend, found)) => map! {
                "path" => found.path.to_string_lossy().into_owned(),
                "rel" => found.rel,
                "stat" => stat(&found.metadata),
                "back" => backend.as_str(),
            },
            None => map! { "path" => "", "rel" => "" },
        })),
        Request::FileList(under) => list(Listing::Files, under),
        Request::DirList(under) => list(Listing::Dirs, under),
        Request::EmptyDirList(under) => list(Listing::EmptyDirs, under),
        Request::SymlinkList(Prefix { saltenv, prefix }) => {
            files.symlinks(&saltenv, &prefix.unwrap_or_default()).map(Value::from)
        }
        Request::Several { requests } => return answer_several(master, files, requests),
        Request::FileEnvs {} => files.environments().map(Value::from),
        Request::MasterOpts {} => {
            files.environments().map(|environments| state_options(master, environments).into())
        }
        _ => return Err(Failure::Unsupported),
    }
    .map_err(Failure::bad)
}

/// Only the first is sure to be needed, so the others neither fail it nor hold it up for long.
fn answer_several(
    master: &Master,
    files: &FileServer,
    requests: Vec<Request>,
) -> Result<Value, Failure> {
    if !requests.iter().all(Request::asks_about_files) {
        return Err(Failure::Unsupported);
    }
    let start = Instant::now();
    let mut answers = requests.into_iter().map(|request| answer(master, files, request));
    let first = answers.next().transpose()?;
    let others =
        std::iter::from_fn(|| (start.elapsed() < SPARE_TIME).then(|| answers.next()?.ok())?);
    Ok(first.into_iter().chain(others).collect())
}

fn serve(
    master: &Master,
    found: Option<Found>,
    offset: u64,
    level: Option<u32>,
) -> saltire_modules::Result<Map> {
    let size = found.as_ref().map(|found| found.metadata.len());
    let chunk = found.map(|it| it.read(offset, master.config.file_buffer_size)).transpose()?;
    let Chunk { rel, mut data } = chunk.unwrap_or(Chunk { rel: String::new(), data: Vec::new() });
    let mut reply = map! { "dest" => rel };
    reply.extend(size.map(|size| (Request::FILE_SIZE.into(), size.into())));
    if let Some(level) = level.filter(|level| *level > 0 && !data.is_empty()) {
        data = gzip(&data, level).map_err(saltire_modules::Error::during("Cannot compress"))?;
        reply.insert("gzip", level);
    }
    // Last, so that packing does not outgrow its buffer just after it.
    reply.insert("data", Value::Bytes(data));
    Ok(reply)
}

fn hash_value(FileHash { hash_type, hsum }: FileHash) -> Value {
    map! { "hash_type" => hash_type, "hsum" => hsum }.into()
}

/// Python's `os.stat`, as a list.
fn stat(it: &Metadata) -> Value {
    list![
        it.mode(),
        it.ino(),
        it.dev(),
        it.nlink(),
        it.uid(),
        it.gid(),
        it.size(),
        it.atime(),
        it.mtime(),
        it.ctime()
    ]
}

/// The master's say in how a Salt minion compiles its states.
fn state_options(master: &Master, environments: Vec<String>) -> Map {
    let mut options = map! {
        "top_file_merging_strategy" => "merge",
        "env_order" => list![],
        "default_top" => "base",
        "renderer" => "jinja|yaml",
        "failhard" => false,
        "state_top" => "top.sls",
        "state_top_saltenv" => (),
        "state_auto_order" => true,
        "state_events" => false,
        "state_aggregate" => false,
        "jinja_env" => Map::new(),
        "jinja_sls_env" => Map::new(),
        "jinja_lstrip_blocks" => false,
        "jinja_trim_blocks" => false,
    };
    for (name, value) in options.iter_mut() {
        value.clone_from(master.config.raw.get(name).unwrap_or(&value.clone()));
    }
    options.insert("nodegroups", master.current().config.nodegroups.clone());
    options.insert(
        "file_roots",
        environments.into_iter().map(|name| (name, list![])).collect::<Map>(),
    );
    options
}
