//! Fires for changes to files and folders.

mod backlog;
mod rule;
mod state_runs;
mod watcher;
mod watches;

use std::sync::Arc;

use saltire_config::MinionConfig;
use saltire_modules::Context;
use saltire_value::Map;

use self::backlog::Backlog;
use self::rule::{Rule, fault};
use self::watcher::Watcher;
use super::settings::Settings;
use super::{Beacon, Result};

struct Files {
    rules: Arc<[Rule]>,
    yields_to_states: bool,
    backlog: Backlog,
    /// Or why there is none, in which case it is tried for again.
    watcher: Result<Watcher>,
}

pub fn new(settings: &mut Settings) -> Result<Box<dyn Beacon>> {
    let files = settings.take("files").ok_or_else(|| fault("must include files"))?;
    let files = files.into_map().ok_or_else(|| fault("invalid, files must be a dict"))?;
    let rules = files.into_iter().map(|(path, options)| Rule::new(&path, options, settings));
    Ok(Box::new(Files {
        rules: rules.collect::<Result<_>>()?,
        yields_to_states: settings.yields_to_states,
        backlog: Backlog::new(settings.flag("coalesce")),
        watcher: Err("it has not started".into()),
    }))
}

impl Beacon for Files {
    fn keep_up(&mut self, config: &MinionConfig) {
        match &mut self.watcher {
            Ok(watcher) => watcher.keep_up(&mut self.backlog),
            Err(_) => {
                self.watcher = Watcher::new(&self.rules, self.yields_to_states.then_some(config))
            }
        }
    }

    fn look(&mut self, _: &Context, found: &mut Vec<Map>) -> Result<()> {
        found.extend(self.backlog.take(&self.rules));
        self.watcher.as_mut().map_err(|cause| cause.clone())?.take_fault()
    }
}
