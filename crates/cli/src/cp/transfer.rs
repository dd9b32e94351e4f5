//! The jobs that carry files, and how each file fared on each minion.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use saltire_client::{Client, request};
use saltire_config::MasterConfig;
use saltire_modules::files::gzip;
use saltire_protocol::MinionId;
use saltire_protocol::job::Command;
use saltire_target::Target;
use saltire_value::args::Arguments;
use saltire_value::{Map, Value, map};

use super::sources::{Item, Kind, text, unreadable};
use crate::flags::Failure;
use crate::salt::shown;

const GZIP_LEVEL: u32 = 6;
const COPIED: Value = Value::Bool(true);

/// What became of a minion's files, by their paths there; or the one reason why none arrived.
type Outcome = Result<Map, Value>;

pub struct Transfer<'a> {
    client: &'a Client,
    config: &'a MasterConfig,
    /// `None` once no minion is left that answers.
    target: Option<Target>,
    compress: bool,
    outcomes: BTreeMap<MinionId, Outcome>,
}

impl<'a> Transfer<'a> {
    pub fn new(
        client: &'a Client,
        config: &'a MasterConfig,
        target: Target,
        compress: bool,
    ) -> Self {
        Self { client, config, target: Some(target), compress, outcomes: BTreeMap::new() }
    }

    pub fn is_complete(&self) -> bool {
        let all_copied = |files: &Map| files.values().all(|result| *result == COPIED);
        self.outcomes.values().all(|outcome| outcome.as_ref().is_ok_and(all_copied))
    }

    pub fn into_results(self) -> Map {
        let result = |outcome: Outcome| outcome.map_or_else(|fault| fault, Value::Map);
        self.outcomes
            .into_iter()
            .map(|(minion, outcome)| (Value::from(&minion), result(outcome)))
            .collect()
    }

    /// Each file in one job, with the minion deciding whether `dest` is a folder.
    pub fn send_whole(&mut self, items: &[Item], dest: &str) -> Result<(), Failure> {
        for Item { source, .. } in items {
            let content = String::from_utf8(fs::read(source).map_err(unreadable(source))?).ok();
            // `cp.recv` takes only text. For the rest it finds the path, and chunks fill that.
            let is_text = content.is_some();
            let files = map! { text(source)? => content.unwrap_or_default() };
            let mut to_fill = BTreeMap::<String, Vec<MinionId>>::new();
            let arguments = map! { "files" => files, "dest" => dest };
            for (minion, result) in self.call(None, "cp.recv", arguments)? {
                let Some((Value::Str(path), result)) = result.as_map().and_then(|map| map.first())
                else {
                    self.outcomes.insert(minion, Err(result));
                    continue;
                };
                if self.has(&minion, path) {
                    self.record(&minion, path, "Several files were written to this path".into());
                } else if is_text || *result != COPIED {
                    self.record(&minion, path, result.clone());
                } else {
                    to_fill.entry(path.clone()).or_default().push(minion);
                }
            }
            for (path, minions) in to_fill {
                self.send_chunks(source, &path, None, Some(minions))?;
            }
        }
        Ok(())
    }

    pub fn send_chunked(&mut self, Item { source, dest, kind }: &Item) -> Result<(), Failure> {
        if let Kind::File { mode } = kind {
            return self.send_chunks(source, dest, Some(*mode), None);
        }
        let arguments = map! { "dest" => dest, "chunk" => () };
        for (minion, result) in self.call(None, "cp.recv_chunked", arguments)? {
            self.record(&minion, dest, result);
        }
        Ok(())
    }

    /// A minion that misses a chunk gets no more, since they would land in the wrong place.
    fn send_chunks(
        &mut self,
        source: &Path,
        dest: &str,
        mode: Option<u32>,
        mut only: Option<Vec<MinionId>>,
    ) -> Result<(), Failure> {
        let file = File::open(source).map_err(unreadable(source))?;
        let size = self.config.salt_cp_chunk_size;
        let mut append = false;
        loop {
            let mut chunk = Vec::new();
            (&file).take(size as u64).read_to_end(&mut chunk).map_err(unreadable(source))?;
            let is_last = chunk.len() < size;
            if self.compress {
                chunk = gzip(&chunk, GZIP_LEVEL)?;
            }
            let arguments = map! {
                "dest" => dest,
                "chunk" => BASE64_STANDARD.encode(chunk),
                "append" => append,
                "compressed" => self.compress,
                "mode" => mode,
            };
            let mut keeping_up = Vec::new();
            for (minion, result) in self.call(only.as_deref(), "cp.recv_chunked", arguments)? {
                if result == COPIED && !is_last {
                    self.record(&minion, dest, "Only partly copied".into());
                    keeping_up.push(minion);
                } else {
                    self.record(&minion, dest, result);
                }
            }
            if keeping_up.is_empty() {
                return Ok(());
            }
            (only, append) = (Some(keeping_up), true);
        }
    }

    /// Calls the target, or `only` some of it. A silent minion is not waited for with each file.
    fn call(
        &mut self,
        only: Option<&[MinionId]>,
        function: &str,
        keywords: Map,
    ) -> Result<Vec<(MinionId, Value)>, Failure> {
        let Some(target) = only.map(Target::list).or_else(|| self.target.clone()) else {
            return Ok(Vec::new());
        };
        // By name, since a minion would read a chunk such as `aGk=` as a keyword argument.
        let command =
            Command::single(function, Arguments { positional: Vec::new(), keywords }.into_wire());
        let published = self.client.publish(request(command, target, self.config.timeout))?;
        let gone = || Failure::new("The target no longer matches any minion.");
        let jid = published.jid.clone().ok_or_else(gone)?;
        let answers = published.collect::<Result<Vec<_>, _>>()?;
        if only.is_none() && answers.iter().any(|answer| answer.result.is_err()) {
            let heard = answers.iter().filter(|answer| answer.result.is_ok());
            let heard: Vec<_> = heard.map(|answer| &answer.minion).collect();
            self.target = (!heard.is_empty()).then(|| Target::list(heard));
        }
        Ok(answers
            .into_iter()
            .map(|answer| (answer.minion, shown(answer.result, &jid).value))
            .collect())
    }

    fn has(&self, minion: &MinionId, path: &str) -> bool {
        matches!(self.outcomes.get(minion), Some(Ok(files)) if files.contains_key(path))
    }

    fn record(&mut self, minion: &MinionId, path: &str, result: Value) {
        if let Ok(files) = self.outcomes.entry(minion.clone()).or_insert_with(|| Ok(Map::new())) {
            files.insert(path, result);
        }
    }
}
