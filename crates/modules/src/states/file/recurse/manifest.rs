//! Which files, folders and links a `file.recurse` state puts where.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use saltire_value::{Value, python};

use crate::error::fail;
use crate::files::{Client, Listing, Selection, leads_down, normalize};
use crate::function::{Arguments, Bound, Parameters, one_or_many};
use crate::states::{Chunk, State};
use crate::{Error, Result};

/// The arguments that choose what is copied.
#[derive(Parameters)]
pub(super) struct Scope {
    source: Value,
    #[default(false)]
    include_empty: bool,
    include_pat: Option<Value>,
    pub(super) exclude_pat: Option<Value>,
    maxdepth: Option<i64>,
    #[default(false)]
    keep_symlinks: bool,
    #[default(false)]
    merge: bool,
}

/// All by their local paths.
#[derive(Default)]
pub(in crate::states::file) struct Manifest {
    /// With their URLs.
    pub(super) files: BTreeMap<String, String>,
    /// With their targets.
    pub(super) links: BTreeMap<String, String>,
    pub(super) folders: BTreeSet<String>,
    /// Those, and every folder above them.
    implied: BTreeSet<PathBuf>,
}

/// A folder on the file server.
pub(super) struct Tree<'a> {
    client: Client<'a>,
    folder: String,
}

impl Scope {
    /// Those of the sources that are used.
    pub(super) fn trees<'a>(&self, state: &'a State, saltenv: &str) -> Result<Vec<Tree<'a>>> {
        let usual = Client::new(state, Some(saltenv.to_owned()));
        let mut named = Vec::new();
        for url in one_or_many(&self.source) {
            let url = python::str(url);
            let url = url.trim_end_matches('/');
            let Some(source) = usual.locate(url) else {
                return fail(format!("Invalid source '{url}' (must be a salt:// URI)"));
            };
            let client = Client::new(state, Some(source.saltenv.to_owned()));
            named.push(Tree { client, folder: source.path.trim_end_matches('/').to_owned() });
        }
        let mut found = Vec::new();
        for tree in named {
            if (self.merge || found.is_empty()) && tree.client.has_folder(&tree.folder)? {
                found.push(tree);
            }
        }
        if found.is_empty() { fail("none of the specified sources were found") } else { Ok(found) }
    }
}

impl Manifest {
    pub(super) fn new(name: &str, scope: &Scope, trees: &[Tree]) -> Result<Self> {
        let selection = Selection::new(scope.include_pat.as_ref(), scope.exclude_pat.as_ref())?;
        let mut manifest = Self::default();
        for tree in trees {
            Survey { name, scope, selection: &selection, tree, manifest: &mut manifest }.run()?;
        }
        Ok(manifest)
    }

    /// That of another state of the run.
    pub(in crate::states::file) fn of_chunk(
        state: &State,
        name: &str,
        chunk: &Chunk,
    ) -> Result<Self> {
        let parameters = Scope::describe("", None);
        let keyword =
            parameters.iter().filter_map(|it| Some((it.name, chunk.get(it.name)?.clone())));
        let arguments = Arguments { positional: Vec::new(), keyword: keyword.collect() };
        let scope = Scope::extract("", &mut Bound::new("recurse", &parameters, arguments)?)?;
        let trees = scope.trees(state, chunk.saltenv());
        Self::new(
            name,
            &scope,
            &trees.map_err(Error::during(format!("Cannot tell what is in {name}")))?,
        )
    }

    /// What `clean` must spare.
    pub(in crate::states::file) fn kept(&self) -> impl Iterator<Item = &String> {
        self.files.keys().chain(self.links.keys()).chain(&self.folders)
    }

    /// Whether an earlier source has something there, or a file or a link above it.
    fn is_occupied(&self, dest: &str) -> bool {
        let mut way = Path::new(dest).ancestors().filter_map(Path::to_str);
        (self.implied.contains(Path::new(dest)) && !dest.ends_with("/."))
            || way.any(|path| self.files.contains_key(path) || self.links.contains_key(path))
    }
}

/// Adds one source to a manifest.
struct Survey<'a> {
    name: &'a str,
    scope: &'a Scope,
    selection: &'a Selection,
    tree: &'a Tree<'a>,
    manifest: &'a mut Manifest,
}

impl Survey<'_> {
    fn run(mut self) -> Result<()> {
        let Tree { client, folder } = self.tree;
        let mut files = client.list_under(Listing::Files, folder)?;
        if self.scope.keep_symlinks {
            self.add_links(&mut files)?;
        }
        for file in files {
            let Some(dest) = self.place(&file)? else { continue };
            let above = Path::new(&dest).components().collect::<PathBuf>();
            let above: Vec<_> = above.ancestors().skip(1).map(Path::to_owned).collect();
            self.manifest.folders.extend(above.first().map(|it| it.to_string_lossy().into_owned()));
            self.manifest.implied.extend(above);
            let url = format!("salt://{}?saltenv={}", client.listed(&file).path, client.saltenv);
            self.manifest.files.insert(dest, url);
        }
        if self.scope.include_empty {
            let itself = format!("{folder}/.");
            for listed in [itself].into_iter().chain(client.list_under(Listing::Dirs, folder)?) {
                let Some(dest) = self.place(&listed)? else { continue };
                self.manifest.implied.insert(dest.clone().into());
                self.manifest.folders.insert(dest);
            }
        } else if self.scope.keep_symlinks {
            self.drop_links_to_empty_folders()?;
        }
        Ok(())
    }

    fn local(&self, rel: &str) -> String {
        Path::new(self.name).join(rel).to_string_lossy().into_owned()
    }

    /// Where something that the server listed goes, if anywhere.
    fn place(&self, listed: &str) -> Result<Option<String>> {
        let rel =
            listed.get(self.tree.folder.len() + 1..).unwrap_or_default().trim_start_matches('/');
        let depth = rel.matches('/').count() as i64;
        let is_chosen =
            self.scope.maxdepth.is_none_or(|most| depth <= most) && self.selection.takes(rel)?;
        Ok(Some(self.local(rel)).filter(|dest| is_chosen && !self.manifest.is_occupied(dest)))
    }

    /// Takes the links, and what is listed beneath them, out of `files`.
    fn add_links(&mut self, files: &mut Vec<String>) -> Result<()> {
        let Tree { client, folder } = self.tree;
        for (link, target) in client.symlinks(folder)? {
            let (link, target) = (python::str(&link), python::str(&target));
            if !leads_down(&link) || !Path::new(&link).starts_with(folder) || link == *folder {
                continue;
            }
            let is_to_folder =
                files.iter().any(|file| *file != link && Path::new(file).starts_with(&link));
            files.retain(|file| !Path::new(file).starts_with(&link));
            let Some(dest) = self.place(&link)? else { continue };
            let reached = normalize(&Path::new(&dest).with_file_name(&target));
            let reached = reached.to_string_lossy();
            // An earlier source may have put the other kind of thing where it points.
            let misleads = match is_to_folder {
                true => self.manifest.files.contains_key(&*reached),
                false => self.manifest.folders.contains(&*reached),
            };
            if !misleads {
                self.manifest.links.insert(dest, target);
            }
        }
        Ok(())
    }

    /// Such folders are not copied, so the links would be broken.
    fn drop_links_to_empty_folders(&mut self) -> Result<()> {
        let Tree { client, folder } = self.tree;
        let listed = client.list_under(Listing::Dirs, folder)?;
        loop {
            let Manifest { files, links, implied, .. } = &*self.manifest;
            let is_broken = |target: &String| {
                let on_server = normalize(&Path::new(folder).join(target));
                let local = normalize(self.local(target).as_ref());
                let text = local.to_string_lossy();
                listed.iter().any(|it| on_server == Path::new(it))
                    && !(implied.contains(&local)
                        || files.contains_key(&*text)
                        || links.contains_key(&*text))
            };
            let broken = links.iter().find(|(_, target)| is_broken(target));
            let Some(link) = broken.map(|(link, _)| link.clone()) else { return Ok(()) };
            self.manifest.links.remove(&link);
        }
    }
}
