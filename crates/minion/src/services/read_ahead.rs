//! Asking the file server what a run will ask next, so that it does not pay a round trip per file.
//!
//! A run mostly asks what an earlier one did, in the same order. Those questions are kept on disk.
//! Answers never are: each comes from the master, moments before it is used.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use saltire_config::{MinionConfig, disk};
use saltire_protocol::request::Request;
use saltire_value::msgpack;
use serde_bytes::ByteBuf;

/// How long an answer is good for.
const FRESH: Duration = Duration::from_secs(2);
/// The most questions in one request.
const WIDEST: usize = 2048;
/// How many questions are remembered, over all runs.
const REMEMBERED: usize = 20_000;
const MAX_RUNS: usize = 16;
/// A call that asks fewer questions is not worth remembering.
const FEWEST: usize = 4;

/// A packed [`Request`].
type Question = ByteBuf;

pub struct ReadAhead<Answer> {
    path: PathBuf,
    /// The latest first.
    earlier_runs: Vec<Vec<Question>>,
    this_run: Vec<Question>,
    asked: HashSet<Question>,
    answers: HashMap<Question, (Answer, Instant)>,
    /// How many questions have come since the master was last asked. `None` before the first time.
    spared: Option<usize>,
    /// Whether answers were lost since then, because they grew old or this host changed.
    was_wasteful: bool,
}

impl<Answer: Clone> ReadAhead<Answer> {
    pub fn new(config: &MinionConfig) -> Self {
        Self::at(config.cachedir.join("saltire/questions.1"))
    }

    /// The file only saves time, so a bad one is no fault.
    fn at(path: PathBuf) -> Self {
        let packed = disk::read(&path).ok().flatten();
        let earlier_runs = packed.and_then(|it| msgpack::deserialize(&it).ok()).unwrap_or_default();
        let (this_run, asked, answers, spared, was_wasteful) = Default::default();
        Self { path, earlier_runs, this_run, asked, answers, spared, was_wasteful }
    }

    /// `ask` gets `request` and then those that are likely to follow it. It answers the first few.
    pub fn answer<E>(
        &mut self,
        request: &Request,
        ask: impl FnOnce(Vec<Request>) -> Result<(Answer, Vec<Answer>), E>,
    ) -> Result<Answer, E> {
        let question = Question::from(msgpack::serialize(request).unwrap_or_default());
        if self.this_run.len() < REMEMBERED && self.asked.insert(question.clone()) {
            self.this_run.push(question.clone());
        }
        match self.answers.get(&question) {
            Some((answer, given)) if given.elapsed() < FRESH => {
                self.spared = self.spared.map(|spared| spared + 1);
                return Ok(answer.clone());
            }
            Some(_) => self.forget(),
            None => {}
        }
        let (next, requests): (Vec<_>, Vec<_>) = self.likely_after(&question).unzip();
        let (answer, others) = ask([request.clone()].into_iter().chain(requests).collect())?;
        let answers = [(question, answer.clone())].into_iter().chain(next.into_iter().zip(others));
        let now = Instant::now();
        self.answers.extend(answers.map(|(question, answer)| (question, (answer, now))));
        (self.spared, self.was_wasteful) = (Some(0), false);
        Ok(answer)
    }

    /// From now on, no answer that has been given so far is used.
    pub fn forget(&mut self) {
        self.was_wasteful |= !self.answers.is_empty();
        self.answers.clear();
    }

    fn likely_after(&self, question: &Question) -> impl Iterator<Item = (Question, Request)> {
        // A run in which every state changes something must not ask for all the rest each time.
        let spared = self.spared.filter(|_| self.was_wasteful);
        let width = spared.map_or(WIDEST, |spared| (4 * (spared + 1)).min(WIDEST));
        let mut runs = self.earlier_runs.iter();
        let rest = runs.find_map(|run| run.get(run.iter().position(|it| it == question)? + 1..));
        let unanswered = rest.into_iter().flatten().filter(|it| !self.answers.contains_key(*it));
        let read = |it: &Question| Some((it.clone(), msgpack::deserialize::<Request>(it).ok()?));
        unanswered.take(width).filter_map(read).filter(|(_, request)| request.asks_about_files())
    }
}

impl<Answer> Drop for ReadAhead<Answer> {
    fn drop(&mut self) {
        if self.this_run.len() < FEWEST || self.earlier_runs.first() == Some(&self.this_run) {
            return;
        }
        let others = self.earlier_runs.iter().filter(|run| **run != self.this_run);
        let mut total = 0;
        let runs = [&self.this_run].into_iter().chain(others).take(MAX_RUNS).take_while(|run| {
            total += run.len();
            total <= REMEMBERED
        });
        let packed = msgpack::serialize(&runs.collect::<Vec<_>>()).unwrap_or_default();
        let folder = self.path.parent().map_or(Ok(()), |folder| disk::make_folder(folder, 0o700));
        if let Err(error) = folder.and_then(|()| disk::write_cache(&self.path, &packed)) {
            tracing::debug!("The next run cannot ask ahead: {error}");
        }
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use saltire_protocol::request::FileName;

    use super::*;

    /// Asks about each file in turn, and gives the size of each request that this took.
    fn run(folder: &Path, files: impl Iterator<Item = usize>, changes: bool) -> Vec<usize> {
        let (mut ahead, mut requests) = (ReadAhead::at(folder.join("questions")), Vec::new());
        for file in files.map(|number| number.to_string()) {
            let request = Request::FileHash(FileName { path: file.clone(), saltenv: "a".into() });
            let answer = ahead.answer(&request, |several| {
                requests.push(several.len());
                let mut paths = several.into_iter().map(|request| match request {
                    Request::FileHash(file) => file.path,
                    other => panic!("{other:?}"),
                });
                Ok::<_, ()>((paths.next().unwrap(), paths.collect()))
            });
            assert_eq!(answer, Ok(file));
            if changes {
                ahead.forget();
            }
        }
        requests
    }

    #[test]
    fn a_run_that_is_like_an_earlier_one_asks_once() {
        let folder = tempfile::tempdir().unwrap();
        assert_eq!(run(folder.path(), 0..100, false), [1; 100]);
        assert_eq!(run(folder.path(), 500..600, false), [1; 100]);
        assert_eq!(run(folder.path(), 0..100, false), [100]);
        assert_eq!(run(folder.path(), (500..550).chain([7777]).chain(550..600), false), [100, 1]);
    }

    #[test]
    fn after_each_change_it_asks_again_but_not_far_ahead() {
        let folder = tempfile::tempdir().unwrap();
        run(folder.path(), 0..8, false);
        assert_eq!(run(folder.path(), 0..8, true), [8, 5, 5, 5, 4, 3, 2, 1]);
    }

    #[test]
    fn a_spoilt_file_is_as_good_as_none() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("questions"), b"\x91\x91\xc4").unwrap();
        assert_eq!(run(folder.path(), 0..4, false), [1; 4]);
    }
}
