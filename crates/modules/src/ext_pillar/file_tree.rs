//! `file_tree`: folders as dictionaries, and files as their values.

use std::fs;
use std::path::{Path, PathBuf};

use saltire_render::{File, Renderer, Source, shebang};
use saltire_value::merge::{self, Lists};
use saltire_value::pattern::Glob;
use saltire_value::{Map, Value, map, python};

use super::Request;
use crate::error::fail;
use crate::files::leads_down;
use crate::function::{Function, Parameters, one_or_many};
use crate::{Error, Result, function, functions};

/// Reached only by a link that leads back to a folder above it.
const MAX_DEPTH: usize = 32;

pub(super) fn functions() -> Vec<Function<Request>> {
    functions![file_tree]
}

#[derive(Parameters)]
struct Options {
    #[default(false)]
    follow_dir_links: bool,
    #[default(false)]
    debug: bool,
    /// For every file, or for those whose paths match a list of globs.
    #[default(false)]
    keep_newline: Value,
    render_default: Option<String>,
    renderer_blacklist: Option<Value>,
    renderer_whitelist: Option<Value>,
    #[default(false)]
    template: bool,
}

/// What lies in `nodegroups/NAME` under `root_dir` for each of the minion's groups, and in `hosts/ID`.
///
/// A relative `root_dir` is looked for in each root of `pillarenv`.
#[function]
fn file_tree(request: &Request, root_dir: String, options: Options) -> Result<Map> {
    if !matches!(options.keep_newline, Value::Bool(_) | Value::List(_)) {
        return fail("keep_newline must be true, false or a list of globs");
    }
    let renderer = request.context.pillar_renderer()?;
    let reader = Reader { request, renderer: &renderer, options };
    let mut pillar = Map::new();
    for root in roots(&renderer, Path::new(&root_dir))? {
        for folder in reader.folders_of_minion(&root)? {
            merge::update(&mut pillar, reader.folder(&folder, Path::new(""))?, Lists::Replace);
        }
    }
    Ok(pillar)
}

fn roots(Renderer { config, .. }: &Renderer, root_dir: &Path) -> Result<Vec<PathBuf>> {
    let mut roots = match &config.pillarenv {
        _ if root_dir.is_absolute() => vec![root_dir.to_owned()],
        Some(name) => config
            .pillar_roots
            .get(name)
            .into_iter()
            .flatten()
            .map(|it| it.join(root_dir))
            .collect(),
        None => return fail("root_dir is relative, and no pillarenv is set"),
    };
    roots.retain(|root| root.is_dir());
    if roots.is_empty() {
        return fail(format!("there is no folder {}", root_dir.display()));
    }
    Ok(roots)
}

/// The names in a folder, sorted.
fn names(folder: &Path) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in fs::read_dir(folder).map_err(Error::on(folder))? {
        let entry = entry.map_err(Error::on(folder))?;
        let not_text = |_| Error::Execution(format!("{} is not UTF-8", entry.path().display()));
        names.push(entry.file_name().into_string().map_err(not_text)?);
    }
    names.sort();
    Ok(names)
}

struct Reader<'a> {
    request: &'a Request,
    renderer: &'a Renderer,
    options: Options,
}

impl Reader<'_> {
    /// In the order of merging.
    fn folders_of_minion(&self, root: &Path) -> Result<Vec<PathBuf>> {
        let (config, mut folders) = (&self.renderer.config, Vec::new());
        let exists = |folder: &Path| folder.try_exists().map_err(Error::on(folder));
        let groups = root.join("nodegroups");
        let kind = [map! { "match" => "nodegroup" }.into()];
        for name in if exists(&groups)? { names(&groups)? } else { Vec::new() } {
            let group = Value::from(&name);
            if config.nodegroups.contains_key(&group)
                && self.renderer.is_targeted(&group, &kind).map_err(Error::during(&name))?
            {
                folders.push(groups.join(name));
            }
        }
        let own = root.join("hosts").join(&config.id);
        if leads_down(&config.id) && exists(&own)? {
            folders.push(own);
        } else if self.options.debug {
            tracing::debug!("file_tree: there is no {}", own.display());
        }
        Ok(folders)
    }

    fn folder(&self, top: &Path, below: &Path) -> Result<Map> {
        let (folder, mut folders, mut files) = (top.join(below), Map::new(), Map::new());
        if below.iter().count() > MAX_DEPTH {
            return fail(format!("{} is over {MAX_DEPTH} folders deep", folder.display()));
        }
        for name in names(&folder)? {
            let (path, rel) = (folder.join(&name), below.join(&name));
            let metadata = fs::metadata(&path).map_err(Error::on(&path))?;
            if metadata.is_file() {
                files.insert(name, self.file(path, &rel)?);
            } else if !metadata.is_dir() {
                return fail(format!("{} is not a regular file", path.display()));
            } else if self.options.follow_dir_links || !path.is_symlink() {
                folders.insert(name, self.folder(top, &rel)?);
            } else {
                folders.insert(name, Map::new());
            }
        }
        folders.extend(files);
        Ok(folders)
    }

    fn file(&self, local: PathBuf, rel: &Path) -> Result<Value> {
        let mut content = fs::read(&local).map_err(Error::on(&local))?;
        if !self.keeps_newline(rel) {
            content.pop_if(|byte| *byte == b'\n');
        }
        if !self.options.template {
            // In Salt, bytes become text only on their way from a master to a minion.
            let is_sent = self.renderer.config.is_on_master();
            return Ok(if is_sent { Value::text_or_bytes(content) } else { Value::Bytes(content) });
        }
        let default =
            self.options.render_default.as_ref().unwrap_or(&self.renderer.config.renderer);
        let path = &local.to_string_lossy().into_owned();
        self.check_pipe(shebang(&String::from_utf8_lossy(&content)).unwrap_or(default), path)?;
        let source = Source { saltenv: "base", path, file: &File { local, content } };
        let rendered = self.renderer.render_pipe(default, &source, "", &Map::new());
        let failed = |cause| self.request.conceal(format!("rendering {path} failed"), cause);
        Ok(rendered.map_err(failed)?.data)
    }

    fn keeps_newline(&self, rel: &Path) -> bool {
        let Value::List(globs) = &self.options.keep_newline else {
            return self.options.keep_newline.is_truthy();
        };
        // Salt matches a file that is in no folder as `./name`.
        let dot = if rel.iter().count() == 1 { "./" } else { "" };
        let rel = format!("{dot}{}", rel.display());
        globs.iter().any(|glob| Glob::new(&python::str(glob)).matches(&rel))
    }

    fn check_pipe(&self, pipe: &str, path: &str) -> Result<()> {
        let lists = |list: &Option<Value>, name: &str| {
            let list = list.as_ref().filter(|list| list.is_truthy())?;
            Some(one_or_many(list).iter().any(|listed| listed.as_str() == Some(name)))
        };
        let is_barred = |name: &&str| {
            lists(&self.options.renderer_blacklist, name) == Some(true)
                || lists(&self.options.renderer_whitelist, name) == Some(false)
        };
        let mut names = pipe.split(['|', '_']).filter_map(|step| step.split_whitespace().next());
        match names.find(is_barred) {
            Some(name) => fail(format!("{path} asks for the renderer '{name}', which is barred")),
            None => Ok(()),
        }
    }
}
