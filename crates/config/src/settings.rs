//! Loose settings that remember where each came from.

use std::collections::HashMap;
use std::fmt::Display;
use std::path::Path;

use nix::unistd::Uid;
use saltire_value::merge::{self, Lists};
use saltire_value::{Map, Value};

use crate::reader::{MapOrPairs, Reader};
use crate::{Error, HashType, Place, Role, Warning, files, paths, sdb, unsupported};

#[derive(Clone, Default)]
pub(crate) struct Settings {
    pub values: Map,
    pub places: HashMap<String, Place>,
    pub warnings: Vec<Warning>,
}

impl From<Map> for Settings {
    fn from(values: Map) -> Self {
        Self { values, ..Self::default() }
    }
}

impl Settings {
    /// The defaults, under the files, under the flags, with paths resolved.
    pub fn load(role: Role, config_dir: &Path, overrides: Map) -> Result<Self, Error> {
        Self::complete(role, files::read(role, config_dir)?, overrides)
    }

    /// The same, from files that have been read.
    pub fn complete(role: Role, mut written: Self, overrides: Map) -> Result<Self, Error> {
        let defaults = role.options().filter_map(|one| Some((one.key, one.default_for(role)?)));
        let mut settings = Self::from(defaults.collect::<Map>());

        let flags = overrides.keys().filter_map(Value::as_str);
        written.places.extend(flags.map(|key| (key.to_owned(), Place::CommandLine)));
        written.values.extend(overrides);
        sdb::resolve(role, &mut written, &settings.values)?;
        unsupported::review(role, &mut written)?;
        settings.replace_with(written);

        if settings.read::<Option<String>>("user")?.is_none() {
            settings.values.insert("user", crate::host::user_name(Uid::effective()));
        }
        let hash_type = settings.read::<HashType>("hash_type")?;
        settings.values.insert("hash_type", hash_type.as_str());
        let nodegroups = settings.read::<MapOrPairs>("nodegroups")?;
        settings.values.insert("nodegroups", nodegroups);
        paths::resolve(role, &mut settings)?;
        Ok(settings)
    }

    pub fn read<R: Reader>(&self, key: &str) -> Result<R::Output, Error> {
        let value = self.values.get(key).unwrap_or(&Value::Null);
        R::read(value).map_err(|cause| self.error(key, cause))
    }

    pub fn place(&self, key: &str) -> Place {
        self.places.get(key).cloned().unwrap_or(Place::Elsewhere)
    }

    pub fn error(&self, key: &str, cause: impl Display) -> Error {
        self.place(key).error(format_args!("{key}: {cause}"))
    }

    /// Takes on `later`, each of whose top-level keys replaces ours whole.
    pub fn replace_with(&mut self, later: Self) {
        self.values.extend(later.values);
        self.places.extend(later.places);
        self.warnings.extend(later.warnings);
    }

    /// Takes on `later`, merging maps and lists at every depth.
    pub fn merge_with(&mut self, later: Self) {
        merge::update(&mut self.values, later.values, Lists::Merge);
        self.places.extend(later.places);
        self.warnings.extend(later.warnings);
    }
}
