//! Where a context's pillar comes from: the master, or else this host's own sources.

use std::cell::{Cell, RefCell};
use std::fs;
use std::rc::Rc;
use std::sync::Arc;

use saltire_config::{CommonConfig, FileClient, MinionConfig, PillarMerging};
use saltire_render::pillar::{self, Top};
use saltire_render::{File, Renderer, Tree};
use saltire_value::Map;

use super::{Context, PillarQuery};
use crate::error::os_error;
use crate::files::{ANY_ENVIRONMENT, Files, Listing, Roots};
use crate::{Error, Result, ext_pillar};

/// The pillar of a process that no daemon gave one, once something has asked for it.
#[derive(Default)]
struct Compiled {
    pillar: RefCell<Option<Arc<Map>>>,
    /// Whether it may still stand for a fresh one.
    is_fresh: Cell<bool>,
}

/// The values of `pillarenv` that the templates around a call are being rendered for.
#[derive(Default)]
struct Compiling(RefCell<Vec<Option<String>>>);

/// Whether any pillar file that was read [`may_read_pillar`].
#[derive(Default)]
struct ReadsPillar(Cell<bool>);

impl Context {
    pub fn pillar(&self) -> Result<Arc<Map>> {
        if let Some(own) = &*self.pillar.borrow() {
            return Ok(Arc::clone(own));
        }
        self.services.host.pillar().map_or_else(|| self.pillar_on_demand(), Ok)
    }

    /// From now on, functions and templates see this pillar.
    pub fn set_pillar(&self, pillar: Arc<Map>) {
        self.pillar.replace(Some(pillar));
        self.renderer.take();
    }

    /// A pillar that was compiled on demand is out of date, as after a wait or a change of grains.
    pub(crate) fn forget_pillar(&self) {
        let compiled = self.memo::<Compiled>();
        compiled.pillar.take();
        compiled.is_fresh.take();
    }

    /// Compiles a pillar now. If a file of it fails, the causes are under its key `_errors`.
    ///
    /// Without a master, Salt lays it over the pillar that the minion has, which its templates see.
    pub fn fresh_pillar(&self, query: &PillarQuery) -> Result<Arc<Map>> {
        let (config, compiled) = (&self.config, self.memo::<Compiled>());
        let configured = PillarQuery::configured(config);
        if *query == configured && compiled.is_fresh.take() {
            return self.pillar();
        }
        if let Some(pillar) = self.services.host.fresh_pillar(self, query)? {
            compiled.is_fresh.take();
            return Ok(pillar);
        }
        let held = self.pillar()?;
        let is_held = compiled.is_fresh.take()
            && query.environments(config) == configured.environments(config)
            && query.on_demand.is_empty()
            && (query.overrides.is_empty() || config.ext_pillar.is_empty());
        if is_held && query.overrides.is_empty() {
            return Ok(held);
        }
        let fresh =
            if is_held { Map::new() } else { self.compile_pillar(query, Arc::clone(&held))? };
        let mut pillar = Arc::unwrap_or_clone(held);
        pillar::merge(config, &mut pillar, pillar::with_overrides(config, fresh, &query.overrides));
        Ok(Arc::new(pillar))
    }

    /// Compiles this host's pillar. Templates see `held`. External pillars see the query's overrides
    /// too, but it is for the caller to lay those over the result.
    pub fn compile_pillar(&self, query: &PillarQuery, held: Arc<Map>) -> Result<Map> {
        self.render_pillar(query, held, |inner| ext_pillar::compile(inner, query))
            .map(|(pillar, _)| pillar)
    }

    /// This host's pillar top files.
    pub fn pillar_top(&self, query: &PillarQuery) -> Result<Top> {
        let read = |inner: &Rc<Self>| Ok(Top::read(&*inner.pillar_renderer()?));
        self.render_pillar(query, Arc::default(), read).map(|(top, _)| top)
    }

    /// A renderer of the files under `pillar_roots`.
    pub(crate) fn pillar_renderer(&self) -> Result<Rc<Renderer>> {
        self.pillar_renderer_for(Arc::clone(&self.config))
    }

    /// The same, for options that name other roots.
    pub(crate) fn pillar_renderer_for(&self, config: Arc<MinionConfig>) -> Result<Rc<Renderer>> {
        let tree = PillarTree { roots: Roots::of_pillar(&config), reads_pillar: self.memo() };
        Ok(Renderer::new(config, self.grains()?, self.pillar()?, Rc::new(tree), self.bridge()))
    }

    fn pillar_on_demand(&self) -> Result<Arc<Map>> {
        let compiled = self.memo::<Compiled>();
        if let Some(pillar) = &*compiled.pillar.borrow() {
            return Ok(Arc::clone(pillar));
        }
        let query = PillarQuery::configured(&self.config);
        let (pillar, reads_itself) = match self.services.host.fresh_pillar(self, &query)? {
            Some(masters) => (masters, false),
            None => self.first_local_pillar(&query)?,
        };
        compiled.is_fresh.set(!reads_itself);
        compiled.pillar.replace(Some(Arc::clone(&pillar)));
        Ok(pillar)
    }

    /// The option `pillar`, under the files. Also says whether a second pass may give another.
    fn first_local_pillar(&self, query: &PillarQuery) -> Result<(Arc<Map>, bool)> {
        let mut pillar = Arc::new(self.config.pillar.clone());
        if query.finds_nothing(&self.config) {
            return Ok((pillar, false));
        }
        let compile = |inner: &Rc<Self>| ext_pillar::compile(inner, query);
        let (fresh, reads_itself) = self.render_pillar(query, Arc::clone(&pillar), compile)?;
        pillar::merge(&self.config, Arc::make_mut(&mut pillar), fresh);
        Ok((pillar, reads_itself))
    }

    /// Works in a context made for the query. Also says whether the outcome may depend on `held`.
    fn render_pillar<T>(
        &self,
        query: &PillarQuery,
        held: Arc<Map>,
        work: impl FnOnce(&Rc<Self>) -> Result<T>,
    ) -> Result<(T, bool)> {
        let mut config = MinionConfig::clone(&self.config);
        query.apply(&mut config.common);
        (config.file_client, config.saltenv) =
            (FileClient::Local, query.saltenv.clone().or(config.saltenv));
        config.common.raw.insert("saltenv", config.saltenv.clone());

        let mut compiling = self.memo::<Compiling>().0.borrow().clone();
        if compiling.contains(&config.pillarenv) {
            return Err(Error::Execution("A pillar file asks for the pillar that it is in".into()));
        }
        compiling.push(config.pillarenv.clone());

        // Collected here, so that they are collected once.
        self.grains()?;
        let inner = self.derive(Arc::new(config));
        inner.memo::<Compiling>().0.replace(compiling);
        inner.set_pillar(held);
        Ok((work(&inner)?, inner.memo::<ReadsPillar>().0.get()))
    }
}

impl PillarQuery {
    /// The pillar that a minion has, unless a call asks for another.
    pub fn configured(config: &MinionConfig) -> Self {
        let (saltenv, pillarenv) = (config.saltenv.clone(), config.pillarenv.clone());
        Self { saltenv, pillarenv, ..Self::default() }
    }

    /// What decides the files that are compiled: `pillarenv`, and `saltenv` where it has a say.
    pub fn environments(&self, config: &CommonConfig) -> (Option<String>, Option<&str>) {
        let pillarenv = self.pillarenv_in(config);
        let has_say = pillarenv.is_none()
            && (config.pillar_roots.contains_key(ANY_ENVIRONMENT)
                || !config.ext_pillar.is_empty()
                || config.pillar_source_merging_strategy == PillarMerging::None);
        (pillarenv, has_say.then(|| self.saltenv.as_deref().unwrap_or("base")))
    }

    /// The only environment to compile, if there is one.
    fn pillarenv_in(&self, config: &CommonConfig) -> Option<String> {
        let fallback =
            if config.pillarenv_from_saltenv { &self.saltenv } else { &config.pillarenv };
        self.pillarenv.clone().or(fallback.clone()).filter(|name| !name.is_empty())
    }

    /// Whether this host is sure to give an empty pillar, as it has no top file and no other source.
    pub fn finds_nothing(&self, config: &CommonConfig) -> bool {
        if !config.ext_pillar.is_empty() || !self.on_demand.is_empty() {
            return false;
        }
        let mut config = config.clone();
        self.apply(&mut config);
        let (roots, top) = (Roots::of_pillar(&config), literal(pillar::top_path(&config)));
        let environments = pillar::top_environments(&config, self.saltenv.as_deref());
        !config.pillar_opts && environments.iter().all(|name| roots.find(name, &top).is_none())
    }

    /// Sets `pillarenv`, and gives the roots of `__env__` to the environment that is asked for.
    fn apply(&self, config: &mut CommonConfig) {
        config.pillarenv = self.pillarenv_in(config);
        config.raw.insert("pillarenv", config.pillarenv.clone());
        config.raw.insert("file_client", "local");
        let wanted = config.pillarenv.clone().or(self.saltenv.clone()).unwrap_or("base".into());
        let roots = Roots::of_pillar(config).roots(&wanted);
        if config.pillar_roots.shift_remove(ANY_ENVIRONMENT).is_some() && wanted != ANY_ENVIRONMENT
        {
            config.pillar_roots.insert(wanted, roots);
        }
    }
}

/// Marks a path as one with no `?saltenv=` in it.
fn literal(path: &str) -> String {
    format!("|{path}")
}

struct PillarTree {
    roots: Roots,
    reads_pillar: Rc<ReadsPillar>,
}

impl Tree for PillarTree {
    fn environments(&self) -> Result<Vec<String>, String> {
        self.roots.environments().map_err(|error| error.to_string())
    }

    fn list(&self, saltenv: &str) -> Result<Vec<String>, String> {
        self.roots.list(Listing::Files, saltenv, "").map_err(|error| error.to_string())
    }

    fn describe(&self, saltenv: &str, path: &str) -> String {
        match self.roots.find(saltenv, &literal(path)) {
            Some(found) => found.path.display().to_string(),
            None => format!("{path} in the pillar environment '{saltenv}'"),
        }
    }

    fn read(&self, saltenv: &str, path: &str) -> Result<Option<File>, String> {
        let Some(found) = self.roots.find(saltenv, &literal(path)) else { return Ok(None) };
        let content = fs::read(&found.path).map_err(|error| os_error(&error, &found.path))?;
        self.reads_pillar.0.update(|reads| reads || may_read_pillar(&content));
        Ok(Some(File { local: found.path, content }))
    }
}

/// By a template's code, or by a target in a top file. A wrong yes costs only a second compilation.
fn may_read_pillar(content: &[u8]) -> bool {
    let text = String::from_utf8_lossy(content);
    let has = |words: &[&str]| words.iter().any(|word| text.contains(word));
    has(&["I@", "J@"])
        || has(&["{{", "{%", "match", "def run"]) && has(&["pillar", "config.", "opts"])
}
