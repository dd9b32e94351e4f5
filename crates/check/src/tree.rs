//! The files of each environment, as the file server would serve them.

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::{fs, io};

use saltire_config::CommonConfig;
use saltire_modules::Result;
use saltire_modules::files::{ANY_ENVIRONMENT, Files, Listing, Roots};
use saltire_value::pattern::Glob;

use crate::skeleton::HOLE;

/// One environment of `file_roots` or of `pillar_roots`.
pub(crate) struct Tree {
    pub saltenv: String,
    pub is_pillar: bool,
    pub folders: Vec<PathBuf>,
    /// Each file's path in the tree, and on this host.
    pub files: Vec<(String, PathBuf)>,
    /// The folders whose files are missing from that, and why.
    pub unread: Vec<(PathBuf, String)>,
}

pub(crate) struct Trees(pub Vec<Rc<Tree>>);

impl Trees {
    pub fn open(config: &CommonConfig) -> Result<Self> {
        let mut trees = Vec::new();
        for (roots, is_pillar) in [(Roots::new(config), false), (Roots::of_pillar(config), true)] {
            for saltenv in roots.environments()? {
                trees.push(Rc::new(Tree::open(&roots, saltenv, is_pillar)?));
            }
        }
        Ok(Self(trees))
    }

    pub fn states(&self) -> impl Iterator<Item = &Rc<Tree>> {
        self.0.iter().filter(|tree| !tree.is_pillar)
    }

    pub fn has_states(&self) -> bool {
        self.states().flat_map(|tree| &tree.files).any(|(path, _)| path.ends_with(".sls"))
    }

    pub fn folders(&self, of_pillar: bool) -> Vec<PathBuf> {
        let trees = self.0.iter().filter(|tree| tree.is_pillar == of_pillar);
        trees.flat_map(|tree| &tree.folders).filter(|folder| folder.is_dir()).cloned().collect()
    }

    /// Whether a file of a state tree lies in a pillar tree within that.
    pub fn is_nested_pillar(&self, tree: &Tree, file: &Path) -> bool {
        let pillars = self.0.iter().filter(|it| it.is_pillar).flat_map(|it| &it.folders);
        pillars.filter(|pillar| file.starts_with(pillar)).any(|pillar| {
            tree.folders.iter().any(|root| pillar != root && pillar.starts_with(root))
        })
    }
}

impl Tree {
    fn open(roots: &Roots, saltenv: String, is_pillar: bool) -> Result<Self> {
        let folders = roots.roots(&saltenv);
        let paths = roots.list(Listing::Files, &saltenv, "")?.into_iter();
        let files =
            paths.filter_map(|path| Some((path.clone(), roots.find(&saltenv, &path)?.path)));
        let inner = roots.list(Listing::Dirs, &saltenv, "")?;
        let inner = folders.iter().flat_map(|root| inner.iter().map(move |it| root.join(it)));
        let unread = folders.iter().cloned().chain(inner).filter_map(|folder| {
            let cause = match fs::read_dir(&folder).err()? {
                error if error.kind() == io::ErrorKind::PermissionDenied => error.to_string(),
                _ if folder.to_string_lossy().contains(ANY_ENVIRONMENT) => {
                    "its name depends on the environment that is asked for".to_owned()
                }
                _ => return None,
            };
            Some((folder, cause))
        });
        let (files, unread) = (files.collect(), unread.collect());
        Ok(Self { saltenv, is_pillar, folders, files, unread })
    }

    /// The file at `path`, or else those beneath it. Holes match anything, unless so little else is
    /// known that any file might be meant.
    pub fn matching(&self, path: &str) -> Vec<&(String, PathBuf)> {
        let path = path.trim_matches('/');
        if !path.contains(HOLE) {
            let is_meant = |it: &str| {
                it.strip_prefix(path).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
            };
            return self.files.iter().filter(|(it, _)| is_meant(it)).collect();
        }
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        if name.trim_matches(HOLE).is_empty() && (folder.is_empty() || folder.contains(HOLE)) {
            return Vec::new();
        }
        let glob = Glob::new(&path.replace(HOLE, "*"));
        self.files.iter().filter(|(it, _)| glob.matches(it)).collect()
    }
}
