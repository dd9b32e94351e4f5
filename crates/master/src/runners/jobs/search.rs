//! Choosing among stored jobs.

use saltire_modules::Result;
use saltire_modules::function::{Kwargs, Signature};
use saltire_protocol::job::Job;
use saltire_value::pattern::Glob;
use saltire_value::{Map, Value, python};

use super::describe::metadata;
use super::moment::Moment;

/// A job must meet each condition that is set.
#[derive(Default)]
pub struct Search {
    /// One entry in common is enough.
    pub metadata: Option<Map>,
    pub functions: Vec<Glob>,
    pub targets: Vec<Glob>,
    pub start: Option<Moment>,
    pub end: Option<Moment>,
}

impl Signature for Search {
    const NAMES: &str = "search_metadata search_function search_target start_time end_time";
    const TAKES_OTHERS: bool = false;
}

impl Search {
    pub fn from_keywords(mut keywords: Kwargs) -> Result<Self> {
        Ok(Self {
            metadata: keywords.take("search_metadata")?,
            functions: globs(keywords.take("search_function")?),
            targets: globs(keywords.take("search_target")?),
            start: keywords.take("start_time")?,
            end: keywords.take("end_time")?,
        })
    }

    pub fn finds(&self, job: &Job) -> bool {
        let functions: Vec<_> = job.command.calls().iter().map(|(fun, _)| (*fun).into()).collect();
        let target = &job.target.expression;
        let time = job.jid.time();
        any_matches(&self.functions, &functions)
            && any_matches(&self.targets, target.one_or_many())
            && self.start.is_none_or(|start| time.is_some_and(|time| time >= start.0))
            && self.end.is_none_or(|end| time.is_some_and(|time| time <= end.0))
            && self.metadata.as_ref().filter(|wanted| !wanted.is_empty()).is_none_or(|wanted| {
                let held = metadata(job).and_then(Value::as_map);
                held.is_some_and(|held| {
                    wanted.iter().any(|(key, value)| held.get(key) == Some(value))
                })
            })
    }
}

fn any_matches(globs: &[Glob], names: &[Value]) -> bool {
    let matches = |name| globs.iter().any(|glob| glob.matches(&python::str(name)));
    globs.is_empty() || names.iter().any(matches)
}

/// From a list, or from text with commas.
pub fn globs(patterns: Option<Value>) -> Vec<Glob> {
    match patterns.filter(Value::is_truthy) {
        None => Vec::new(),
        Some(Value::List(items)) => {
            items.iter().map(|item| Glob::new(&python::str(item))).collect()
        }
        Some(text) => python::str(&text).split(',').map(|glob| Glob::new(glob.trim())).collect(),
    }
}
