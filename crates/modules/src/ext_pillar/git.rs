//! `git`: pillar trees, each with its own top file, in the branches and tags of git remotes.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use saltire_config::MinionConfig;
use saltire_config::git::PillarRemote;
use saltire_render::pillar::{self, ERRORS, Top};
use saltire_render::{File, Renderer, Tree};
use saltire_value::{Map, Value};

use super::Request;
use crate::Result;
use crate::error::{fail, os_error};
use crate::files::ANY_ENVIRONMENT;
use crate::git::{self, Mirror, Subtree, Use, View};

/// One remote's part in a compilation.
struct Checkout {
    url: String,
    environment: String,
    subtree: Subtree,
    /// Such a one has no top file of its own, and only adds files to the others.
    is_mounted: bool,
}

/// What the remotes that are `written` under one `git` in `ext_pillar` give.
pub(super) fn read(request: &Request, written: &Value) -> Result<Map> {
    let config = &request.context.config;
    let Some((_, remotes)) = config.git.pillars.iter().find(|(it, _)| it == written) else {
        return fail("only the remotes in `ext_pillar` can be read");
    };
    let checkouts = checkouts(config, remotes)?;
    let (mut all, mut errors) = (Map::new(), Vec::new());
    for own in checkouts.iter().filter(|checkout| !checkout.is_mounted) {
        let others = checkouts.iter().filter(|other| {
            config.git_pillar_includes
                && other.environment == own.environment
                && !Rc::ptr_eq(other, own)
        });
        let tree = GitTree([own].into_iter().chain(others).cloned().collect());
        let mut data = compile(request, &own.environment, tree)?;
        errors.extend(pillar::take_errors(&mut data));
        pillar::merge(config, &mut all, data);
    }
    all.insert(ERRORS, errors);
    Ok(all)
}

fn checkouts(config: &MinionConfig, remotes: &[PillarRemote]) -> Result<Vec<Rc<Checkout>>> {
    let is_wanted = |it: &&PillarRemote| {
        config.pillarenv.as_ref().is_none_or(|only| *only == target(config, it).1)
    };
    let remotes: Vec<_> = remotes.iter().filter(is_wanted).collect();
    let mirrors = remotes.iter().map(|it| Mirror::new(config, Use::Pillar, &it.remote));
    let mirrors: Vec<_> = mirrors.collect();
    if !config.is_on_master() {
        git::refresh(mirrors.clone());
    }
    let checkout = |(options, mirror): (&PillarRemote, Mirror)| {
        let ((name, environment), mount) = (target(config, options), &options.remote.mount);
        let (refs, url) = (View::new(mirror.clone()).refs()?, mirror.url().to_owned());
        let Some(subtree) = mirror.subtree(&refs, name, mount)? else {
            return fail(format!("{url} has no branch or tag '{name}'"));
        };
        if !subtree.has_root() {
            return fail(format!("'{name}' of {url} has no folder '{}'", mount.root));
        }
        let (environment, is_mounted) = (environment.to_owned(), !mount.mountpoint.is_empty());
        Ok(Rc::new(Checkout { url, environment, subtree, is_mounted }))
    };
    remotes.into_iter().zip(mirrors).map(checkout).collect()
}

/// The ref to read, and the environment that it is read as.
fn target<'a>(config: &'a MinionConfig, options: &'a PillarRemote) -> (&'a str, &'a str) {
    let PillarRemote { remote, branch, env } = options;
    let asked = config.pillarenv.as_deref().or(config.saltenv.as_deref()).unwrap_or("base");
    let name = match (branch.as_str(), &remote.all_saltenvs) {
        (ANY_ENVIRONMENT, Some(name)) => return (name, asked),
        (ANY_ENVIRONMENT, None) if asked == "base" => remote.base.as_str(),
        (ANY_ENVIRONMENT, None) => asked,
        (name, _) => name,
    };
    match env.as_deref() {
        Some(ANY_ENVIRONMENT) => (name, asked),
        Some(environment) => (name, environment),
        None => (name, if name == remote.base { "base" } else { name }),
    }
}

fn compile(request: &Request, environment: &str, tree: GitTree) -> Result<Map> {
    let context = &request.context;
    let mut config = MinionConfig::clone(&context.config);
    // The compiler learns from this which environments there are. It reads them through the tree.
    let roots = tree.0.iter().map(|checkout| PathBuf::from(&checkout.url)).collect();
    config.common.pillar_roots = [(environment.to_owned(), roots)].into();
    config.saltenv = Some(environment.to_owned());
    config.common.raw.insert("saltenv", environment);
    // As in Salt, these files do not see the pillar so far.
    let seen = Arc::new(config.pillar.clone());
    let (grains, functions) = (context.grains()?, context.bridge());
    let renderer = Renderer::new(Arc::new(config), grains, seen, Rc::new(tree), functions);
    Ok(pillar::compile(&renderer, Top::read(&renderer)))
}

/// The checkouts of one environment, in the order in which they are searched.
struct GitTree(Vec<Rc<Checkout>>);

impl GitTree {
    fn of(&self, saltenv: &str) -> impl Iterator<Item = &Rc<Checkout>> {
        self.0.iter().filter(move |checkout| checkout.environment == saltenv)
    }

    fn find(&self, saltenv: &str, path: &str) -> Result<Option<(&Checkout, PathBuf)>> {
        let parts: Vec<_> = path.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
        for checkout in self.0.iter().filter(|checkout| checkout.environment == saltenv) {
            if let Some(local) = checkout.subtree.file(&parts.join("/"))? {
                return Ok(Some((checkout, local)));
            }
        }
        Ok(None)
    }
}

impl Tree for GitTree {
    fn environments(&self) -> Result<Vec<String>, String> {
        Ok(self.0.iter().take(1).map(|checkout| checkout.environment.clone()).collect())
    }

    fn list(&self, saltenv: &str) -> Result<Vec<String>, String> {
        let paths = self.of(saltenv).flat_map(|checkout| checkout.subtree.files());
        Ok(paths.collect::<BTreeSet<_>>().into_iter().collect())
    }

    fn read(&self, saltenv: &str, path: &str) -> Result<Option<File>, String> {
        let found = self.find(saltenv, path).map_err(|error| error.to_string())?;
        let Some((_, local)) = found else { return Ok(None) };
        let content = fs::read(&local).map_err(|error| os_error(&error, &local))?;
        Ok(Some(File { local, content }))
    }

    fn describe(&self, saltenv: &str, path: &str) -> String {
        match self.find(saltenv, path) {
            Ok(Some((checkout, _))) => format!("{path} of {} ({saltenv})", checkout.url),
            _ => format!("{path} in the git pillar's environment '{saltenv}'"),
        }
    }
}
