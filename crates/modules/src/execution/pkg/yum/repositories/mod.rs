//! The repositories of dnf and yum.

mod file;
mod settings;

use std::path::Path;

use saltire_value::{Map, Value, map, python};

use self::file::{RepoFile, Section};
use self::settings::Settings;
use crate::execution::pkg::provider::items;
use crate::execution::pkg::repositories::{
    Applied, Repositories, Revision, files_in, remove_file, write_file,
};
use crate::function::Kwargs;
use crate::{Error, Result};

const CONFIGURATIONS: [&str; 3] = ["/etc/yum/yum.conf", "/etc/yum.conf", "/etc/dnf/dnf.conf"];
const FOLDERS: [&str; 2] = ["/etc/yum/repos.d", "/etc/yum.repos.d"];

pub(crate) struct YumRepositories {
    folders: Vec<String>,
    strict: bool,
}

impl YumRepositories {
    pub(crate) fn new(given: &mut Kwargs) -> Result<Self> {
        // Nothing here is fetched from the file server.
        given.0.remove("saltenv");
        let (mut folders, strict) = (items(given, "basedir"), given.flag("strict_config", true));
        if folders.is_empty() {
            let path = CONFIGURATIONS.into_iter().find(|path| Path::new(path).exists());
            let main =
                path.map(|path| RepoFile::load(path, strict)).transpose()?.unwrap_or_default();
            folders = match main.sections.get("main").and_then(|main| main.settings.get("reposdir"))
            {
                Some(list) => {
                    list.replace(',', " ").split_whitespace().map(str::to_owned).collect()
                }
                None => FOLDERS.map(str::to_owned).into(),
            };
        }
        Ok(Self { folders, strict })
    }

    fn files(&self) -> Result<Vec<RepoFile>> {
        let paths = self.folders.iter().flat_map(|folder| files_in(Path::new(folder), &[".repo"]));
        paths.map(|path| RepoFile::load(&path, self.strict)).collect()
    }

    fn file_with(&self, repo: &str) -> Result<Option<RepoFile>> {
        if repo.starts_with("copr:") && repo.contains('/') {
            return Err(Error::unsupported("copr"));
        }
        Ok(self.files()?.into_iter().rfind(|file| file.sections.contains_key(repo)))
    }

    /// It may be there already, with other repositories in it.
    fn file_for_new(&self, repo: &str) -> Result<RepoFile> {
        if repo.is_empty() || repo.contains(['/', '[', ']']) || repo.contains(char::is_control) {
            let repo = python::repr(&repo.into());
            return Err(Error::Invocation(format!("{repo} cannot be the id of a repository")));
        }
        let folder = self.folders.iter().find(|folder| Path::new(folder).is_dir());
        let folder = folder.ok_or_else(|| {
            Error::Invocation(format!(
                "The repo does not exist and needs to be created, but none of the following basedir \
                 directories exist: {}",
                self.shown_folders()
            ))
        })?;
        RepoFile::load(&format!("{folder}/{repo}.repo"), self.strict)
    }

    fn shown_folders(&self) -> String {
        python::repr(&self.folders.iter().collect::<Value>())
    }
}

impl Repositories for YumRepositories {
    fn list(&self) -> Result<Map> {
        let mut all = Map::new();
        for RepoFile { path, sections, .. } in self.files()? {
            for (id, section) in sections {
                let mut description = section.describe();
                description.insert("file", &path);
                all.insert(id, description);
            }
        }
        Ok(all)
    }

    fn get(&self, repo: &str) -> Result<Map> {
        let file = self.file_with(repo)?.unwrap_or_default();
        Ok(file.sections.get(repo).map(Section::describe).unwrap_or_default())
    }

    fn has(&self, repo: &str) -> Result<bool> {
        Ok(self.file_with(repo)?.is_some())
    }

    fn plan(&self, repo: &str, settings: Kwargs) -> Result<Box<dyn Revision + '_>> {
        let (file, settings) = (self.file_with(repo)?, Settings::read(settings)?);
        Ok(Box::new(Edit { host: self, repo: repo.to_owned(), file, settings }))
    }

    fn delete(&self, repo: &str) -> Result<String> {
        let Some(mut file) = self.file_with(repo)? else {
            return Ok(format!(
                "Error: the {repo} repo does not exist in {}",
                self.shown_folders()
            ));
        };
        file.sections.shift_remove(repo);
        let path = &file.path;
        if file.sections.is_empty() {
            remove_file(Path::new(path))?;
            return Ok(format!("File {path} containing repo {repo} has been removed"));
        }
        write_file(Path::new(path), None, file.text("\n").as_bytes())?;
        Ok(format!("Repo {repo} has been removed from {path}"))
    }
}

struct Edit<'a> {
    host: &'a YumRepositories,
    repo: String,
    /// The one that has the repository, unless that is new.
    file: Option<RepoFile>,
    settings: Settings,
}

impl Edit<'_> {
    fn section(&self) -> Option<&Section> {
        self.file.as_ref()?.sections.get(&self.repo)
    }
}

impl Revision for Edit<'_> {
    fn is_needed(&self) -> bool {
        let has_strays =
            |file: &RepoFile| self.settings.cleans(&file.path) && file.sections.len() > 1;
        self.section().is_none_or(|section| !self.settings.are_met_by(section))
            || self.file.as_ref().is_some_and(has_strays)
    }

    fn current(&self) -> Map {
        self.section().map(Section::describe).unwrap_or_default()
    }

    fn wanted(&self) -> Map {
        self.settings.comparable()
    }

    fn apply(&self) -> Result<Applied> {
        let mut file = self.file.clone().map_or_else(|| self.host.file_for_new(&self.repo), Ok)?;
        let mut old = self.section();
        if self.settings.cleans(&file.path) {
            (file.sections, old) = (Default::default(), None);
        }
        let section = self.settings.applied_to(old)?;
        let settings = section.describe();
        file.sections.insert(self.repo.clone(), section);
        write_file(Path::new(&file.path), None, file.text("").as_bytes())?;
        let shown = |(id, section): (&String, &Section)| {
            let mut shown: Map = section.settings.iter().collect();
            if *id == self.repo {
                shown.extend(self.settings.as_given());
            }
            (id.clone(), shown)
        };
        let sections: Map = file.sections.iter().map(shown).collect();
        Ok(Applied { settings, answer: map! { &file.path => sections } })
    }
}
