//! The config's keys, and the functions that they and the pillar name.

use std::fs;
use std::path::Path;

use saltire_config::survey::{Key, Standing};
use saltire_config::{Place, glob};
use saltire_render::Pipe;
use saltire_value::yaml::{self, Located};

use crate::declarations::{Argument, one_or_many, text};
use crate::files::Reading;
use crate::finding::{Ruling, Spot};
use crate::skeleton::HOLE;
use crate::{Checker, Kind, Verdict};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Daemon {
    Minion,
    Master,
}

impl Checker<'_> {
    pub fn options(&mut self, daemon: Daemon, keys: &[Key], reading: &mut Reading) {
        for key in keys {
            let spot = match &key.place {
                Place::Line(file, line) => Spot { file, line: *line },
                Place::File(file) => Spot { file, line: 1 },
                Place::CommandLine | Place::Elsewhere => continue,
            };
            let ruling = match &key.standing {
                Standing::Honoured => self.value(daemon, spot, key, reading),
                Standing::Idle(words) => Verdict::Native.because(words),
                Standing::Ignored(words) | Standing::Refused(words) => {
                    Verdict::Unsupported.because(words)
                }
            };
            self.note(spot, Kind::Option, &key.name, ruling);
        }
    }

    /// Notes what an option that is honoured leads to, and gives the ruling on the option itself.
    fn value(&mut self, daemon: Daemon, spot: Spot, key: &Key, reading: &mut Reading) -> Ruling {
        if !key.value.is_truthy() {
            return Verdict::Native.into();
        }
        let value = located(spot, key);
        match key.name.as_str() {
            "renderer" => {
                self.pipe(spot, Pipe { is_default: false, ..Pipe::of("", &text(&value)) });
            }
            "reactor" => self.reactor(&value, reading),
            "gitfs_remotes" => self.unfetched(spot, "--file-root"),
            "ext_pillar" => {
                for (name, _) in named(&value) {
                    self.function(spot.on(name.line), Kind::Pillar, &text(name));
                    if name.as_str() == Some("git") {
                        self.unfetched(spot.on(name.line), "--pillar-root");
                    }
                }
            }
            "engines" => self.modules(spot, Kind::Engine, &value, "engine_module"),
            "return" | "event_return" | "schedule_returner" => self.returners(spot, &value),
            name => self.named_functions(daemon, spot, name, &value),
        }
        Verdict::Native.into()
    }

    fn unfetched(&mut self, spot: Spot, flag: &str) {
        let advice = format!("git remotes are not fetched; check a clone with {flag}");
        self.note(spot, Kind::File, "", Verdict::Undecided.because(advice));
    }

    /// Has the files read that are not in the trees.
    fn reactor(&mut self, routes: &Located, reading: &mut Reading) {
        let from_file = routes.as_str().and_then(|path| load(Path::new(path)));
        let routes = from_file.as_ref().unwrap_or(routes).items().iter().flat_map(Located::entries);
        let names = routes.flat_map(|(_, files)| one_or_many(files)).filter_map(Located::as_str);
        for name in names.filter(|name| !name.starts_with("salt://")) {
            match glob(Path::new(""), Path::new(name)) {
                Ok(files) if files.is_empty() => {
                    self.unread(Path::new(name), "there is no such file")
                }
                Ok(files) => files.iter().for_each(|file| reading.add_reactor_file(file)),
                Err(error) => self.unread(Path::new(name), error.cause),
            }
        }
    }

    /// For the keys that may be in the config or in the pillar.
    pub fn named_functions(&mut self, daemon: Daemon, spot: Spot, key: &str, value: &Located) {
        let is_ours = matches!(key, "schedule" | "mine_functions" | "beacons");
        if is_ours && value.as_str().is_some_and(|text| text.contains(HOLE)) {
            return self.note(spot.on(value.line), Kind::Option, key, Ruling::worked_out());
        }
        match key {
            "schedule" => value.entries().iter().for_each(|(_, job)| self.job(daemon, spot, job)),
            "mine_functions" => value.entries().iter().for_each(|entry| self.mine(spot, entry)),
            "beacons" => self.modules(spot, Kind::Beacon, value, "beacon_module"),
            _ => {}
        }
    }

    fn job(&mut self, daemon: Daemon, spot: Spot, job: &Located) {
        let kind = if daemon == Daemon::Master { Kind::Runner } else { Kind::Function };
        let names = ["function", "func", "fun"].into_iter().find_map(|key| job.get(key));
        for name in names.into_iter().flat_map(one_or_many) {
            let found = self.function(spot.on(name.line), kind, &text(name));
            self.keywords(spot, &found, job.get("kwargs").into_iter().flat_map(Argument::all_in));
        }
        job.get("returner").into_iter().for_each(|names| self.returners(spot, names));
    }

    fn mine(&mut self, spot: Spot, (name, definition): &(Located, Located)) {
        let name = setting(definition, "mine_function").unwrap_or(name);
        let found = self.function(spot.on(name.line), Kind::Function, &text(name));
        let is_the_mines = |name: &str| name == "mine_function" || name.starts_with("allow_tgt");
        let keywords = one_or_many(definition).iter().flat_map(Argument::all_in);
        self.keywords(spot, &found, keywords.filter(|it| !is_the_mines(&it.name)));
    }

    /// Each is named for its module, unless its setting `alias` names that.
    fn modules(&mut self, spot: Spot, kind: Kind, all: &Located, alias: &str) {
        for (name, settings) in named(all).filter(|(name, _)| name.as_str() != Some("enabled")) {
            let name = settings.and_then(|settings| setting(settings, alias)).unwrap_or(name);
            self.function(spot.on(name.line), kind, &text(name));
        }
    }

    fn returners(&mut self, spot: Spot, names: &Located) {
        for entry in one_or_many(names) {
            for name in entry.as_str().unwrap_or_default().split(',').filter(|it| !it.is_empty()) {
                self.function(spot.on(entry.line), Kind::Returner, name.trim());
            }
        }
    }
}

/// From a map, or from a list of maps.
fn setting<'a>(settings: &'a Located, key: &str) -> Option<&'a Located> {
    one_or_many(settings).iter().find_map(|item| item.get(key))
}

/// The names in a map, or in a list of maps and of bare names, each with what is under it.
fn named(all: &Located) -> impl Iterator<Item = (&Located, Option<&Located>)> {
    one_or_many(all).iter().flat_map(|item| {
        let bare = item.as_str().map(|_| (item, None));
        item.entries().iter().map(|(name, under)| (name, Some(under))).chain(bare)
    })
}

fn load(file: &Path) -> Option<Located> {
    yaml::load_located(&fs::read_to_string(file).ok()?).ok()?
}

/// A value that several files add to has only the line of its last key.
fn located(spot: Spot, key: &Key) -> Located {
    let written = load(spot.file).and_then(|document| document.get(&key.name).cloned());
    let whole = written.filter(|written| written.to_value() == key.value);
    whole.unwrap_or_else(|| Located::at(spot.line, &key.value))
}
