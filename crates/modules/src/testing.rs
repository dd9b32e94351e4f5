//! A masterless minion in a scratch folder, for the tests of execution and state functions.

use std::rc::Rc;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use std::{fs, thread};

use saltire_config::MinionConfig;
use saltire_value::{Map, Value, map, yaml};
use tempfile::TempDir;

use crate::files::Roots;
use crate::{Context, Events, Host, Outcome, PillarQuery, Result, Services, builtin};

pub(crate) struct Minion {
    pub(crate) context: Rc<Context>,
    pub(crate) outside: Outside,
    scratch: TempDir,
}

/// Stands for the daemon and the master, and records what they are told.
#[derive(Clone, Default)]
pub(crate) struct Outside {
    pillar: Arc<Map>,
    pub(crate) events: Arc<Mutex<Vec<(String, Value)>>>,
    pub(crate) grains: Arc<Mutex<Option<Arc<Map>>>>,
}

impl Events for Outside {
    fn send_to_master(&self, tag: &str, mut load: Map) -> Result<()> {
        self.events.lock().unwrap().push((tag.to_owned(), load.remove("data").unwrap()));
        Ok(())
    }
}

impl Host for Outside {
    fn pillar(&self) -> Option<Arc<Map>> {
        Some(Arc::clone(&self.pillar))
    }

    fn fresh_pillar(&self, _: &Context, query: &PillarQuery) -> Result<Option<Arc<Map>>> {
        let mut pillar = Map::clone(&self.pillar);
        pillar.extend(query.overrides.clone());
        Ok(Some(Arc::new(pillar)))
    }

    fn grains_changed(&self, grains: &Arc<Map>) -> Result<()> {
        *self.grains.lock().unwrap() = Some(Arc::clone(grains));
        Ok(())
    }
}

impl Outside {
    /// A job that starts with only the configured grains.
    pub(crate) fn job(&self, config: Arc<MinionConfig>) -> Rc<Context> {
        let files = Rc::new(Roots::new(&config));
        let services = Services {
            files,
            events: Rc::new(self.clone()),
            host: Rc::new(self.clone()),
            supervisor: Rc::new(crate::Unsupervised),
            mine: None,
            peers: None,
            uploads: None,
        };
        let grains = Arc::new(config.grains.clone());
        Context::new(config, Arc::new(builtin()), services, map! { "jid" => "1" }, Some(grains))
    }
}

impl Minion {
    /// The scratch folder holds the configuration, and serves its `roots` as `salt://`.
    pub(crate) fn new(settings: &str) -> Self {
        Self::with_pillar(settings, "{}")
    }

    pub(crate) fn with_pillar(settings: &str, pillar: &str) -> Self {
        let scratch = TempDir::new().unwrap();
        let root = scratch.path().display();
        let basics = format!(
            "id: m1\nmaster: 127.0.0.1\nroot_dir: {root}\nfile_roots: {{base: [{root}/roots]}}"
        );
        fs::write(scratch.path().join("minion"), format!("{basics}\n{settings}")).unwrap();
        let config = Arc::new(MinionConfig::load(&scratch, Map::new()).unwrap());
        let pillar = Arc::new(yaml::load(pillar).unwrap().into_map().unwrap());
        let outside = Outside { pillar, ..Outside::default() };
        Self { context: outside.job(config), outside, scratch }
    }

    pub(crate) fn run(&self, name: &str, arg: Value) -> Outcome {
        self.context.run(name, arg.as_list().unwrap().to_vec())
    }

    /// The result of a job that must succeed.
    #[track_caller]
    pub(crate) fn value(&self, name: &str, arg: Value) -> Value {
        let outcome = self.run(name, arg);
        assert!(outcome.success, "{outcome:?}");
        outcome.value
    }

    /// The message of a job that must fail.
    #[track_caller]
    pub(crate) fn failure(&self, name: &str, arg: Value) -> String {
        let outcome = self.run(name, arg);
        assert!(!outcome.success, "{outcome:?}");
        saltire_value::python::str(&outcome.value)
    }

    pub(crate) fn path(&self, name: &str) -> String {
        format!("{}/{name}", self.scratch.path().display())
    }

    pub(crate) fn write(&self, name: &str, content: &str) {
        let path = self.scratch.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    #[track_caller]
    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }
}

#[track_caller]
pub(crate) fn wait_until(mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < Duration::from_secs(60), "the condition never came true");
        thread::sleep(Duration::from_millis(10));
    }
}
