//! The verdict on a name. What is native comes from the registries that a run would use.

use std::collections::HashMap;
use std::path::PathBuf;

use saltire_config::CommonConfig;
use saltire_master::{orchestration, runners, wheel};
use saltire_modules::function::{Parameter, ParameterKind, Refusals, Registry};
use saltire_modules::python::may_borrow;
use saltire_render::RENDERERS;
use saltire_state::suggestion;

use crate::extensions::{Installation, Module};
use crate::finding::{Ruling, Spot};
use crate::skeleton::HOLE;
use crate::{Checker, Kind, Verdict};

pub(crate) struct Catalogue {
    native: HashMap<(Kind, String), Native>,
    /// The file of each function of the site's, by its folder and its name.
    site: HashMap<(String, String), PathBuf>,
    installed: Option<Installation>,
}

#[derive(Default)]
struct Native {
    signature: Option<Signature>,
    is_for_the_master: bool,
}

#[derive(Clone)]
struct Signature {
    parameters: Vec<Parameter>,
    refusals: Refusals,
}

/// A function that something names.
pub(crate) struct Found {
    pub name: String,
    pub ruling: Ruling,
    /// If it is native.
    signature: Option<Signature>,
}

impl Kind {
    /// Where a site keeps its own, and the function that it calls in a module that has just one.
    fn home(self) -> Option<(&'static str, Option<&'static str>)> {
        Some(match self {
            Self::State => ("states", None),
            Self::Function => ("modules", None),
            Self::Runner => ("runners", None),
            Self::Beacon => ("beacons", Some("beacon")),
            Self::Pillar => ("pillar", Some("ext_pillar")),
            Self::Engine => ("engines", Some("start")),
            Self::Returner => ("returners", Some("returner")),
            _ => return None,
        })
    }
}

impl Catalogue {
    pub fn new(modules: &[Module], installed: Option<&CommonConfig>) -> Self {
        let functions = modules.iter().flat_map(|module| {
            module
                .functions()
                .into_iter()
                .map(move |name| ((module.kind.clone(), name), module.file.clone()))
        });
        let installed = installed.and_then(|it| it.installed_salt.as_deref()).map(Installation::at);
        let mut catalogue = Self { native: HashMap::new(), site: functions.collect(), installed };
        catalogue.add(Kind::State, &saltire_modules::states::builtin(), false);
        catalogue.add(Kind::State, &orchestration::states(), true);
        catalogue.add(Kind::Function, &saltire_minion::functions(), false);
        catalogue.add(Kind::Function, &orchestration::functions(), true);
        catalogue.add(Kind::Runner, &runners::builtin(), false);
        catalogue.add(Kind::Wheel, &wheel::builtin(), false);
        let beacons = saltire_minion::beacon_kinds().map(|name| (Kind::Beacon, name));
        let pillars = saltire_modules::external_pillars().map(|name| (Kind::Pillar, name));
        let plain = beacons.chain(pillars).map(|(kind, name)| (kind, name.to_owned()));
        catalogue.native.extend(plain.map(|key| (key, Native::default())));
        catalogue
    }

    fn add<C>(&mut self, kind: Kind, registry: &Registry<C>, is_for_the_master: bool) {
        for (name, function) in registry.iter() {
            self.native.entry((kind, name.to_owned())).or_insert_with(|| {
                let (parameters, refusals) = ((function.parameters)(), function.refusals);
                Native { signature: Some(Signature { parameters, refusals }), is_for_the_master }
            });
        }
    }

    pub fn has(&self, kind: Kind, name: &str) -> bool {
        self.native.contains_key(&(kind, name.to_owned()))
    }

    pub fn installed(&self) -> Option<&Installation> {
        self.installed.as_ref()
    }

    /// As in a run, the site's own comes first, and the installed Salt's last.
    pub fn function(&self, kind: Kind, name: &str) -> Found {
        let native = self.native.get(&(kind, name.to_owned()));
        let (ruling, signature) = match (self.site_file(kind, name), native) {
            _ if name.contains(HOLE) => (Ruling::worked_out(), None),
            (Some(file), _) => (Verdict::Python.because(format!("from {}", file.display())), None),
            (None, Some(Native { signature, is_for_the_master })) => {
                let ruling = match (is_for_the_master, kind) {
                    (false, _) => Verdict::Native.into(),
                    (true, Kind::State) => Verdict::Native.because("in an orchestration"),
                    (true, _) => Verdict::Undecided.because("the master has it, and a minion not"),
                };
                (ruling, signature.clone())
            }
            (None, None) => (self.lacking(kind, name), None),
        };
        Found { name: name.to_owned(), ruling, signature }
    }

    fn site_file(&self, kind: Kind, name: &str) -> Option<&PathBuf> {
        let (folder, only) = kind.home()?;
        let file =
            |function: &str| self.site.get(&(folder.to_owned(), format!("{name}.{function}")));
        match only {
            Some(function) => file(function).or_else(|| file("event_return")),
            None => self.site.get(&(folder.to_owned(), name.to_owned())),
        }
    }

    fn has_module_of(&self, kind: Kind, name: &str) -> bool {
        let module = name.split('.').next();
        self.native.keys().any(|(its, known)| *its == kind && known.split('.').next() == module)
    }

    fn lacking(&self, kind: Kind, name: &str) -> Ruling {
        let known = self.native.keys().filter(|(its, _)| *its == kind).map(|(_, name)| name);
        let hint = suggestion(name, known).trim().replace("Did", "did");
        let folder = kind.home().map(|(folder, _)| folder).filter(|it| may_borrow(it, name));
        let note = match (folder, &self.installed) {
            (Some(folder), Some(installed)) => match installed.defines(folder, name) {
                Some(true) => return Verdict::Python.because("from the installed Salt"),
                Some(false) => "the installed Salt lacks it too",
                None => return installed.not_found(),
            },
            (Some(_), None) if hint.is_empty() || !self.has_module_of(kind, name) => {
                "if Salt has it, `installed_salt` can lend it"
            }
            _ => "",
        };
        let note = [note, &hint].into_iter().filter(|it| !it.is_empty()).collect::<Vec<_>>();
        Ruling { verdict: Verdict::Unsupported, note: (!note.is_empty()).then(|| note.join("; ")) }
    }
}

impl Found {
    pub fn parameter(&self, name: &str) -> Option<&Parameter> {
        let parameters = self.signature.iter().flat_map(|signature| &signature.parameters);
        parameters.filter(|it| it.kind == ParameterKind::Named).find(|it| it.name == name)
    }

    /// `None` for an argument of a function that is itself undecided or unsupported.
    pub fn argument(&self, name: &str, is_set: bool) -> Option<Ruling> {
        let Some(Signature { parameters, refusals }) = &self.signature else {
            return (self.ruling.verdict == Verdict::Python).then(|| Verdict::Python.into());
        };
        Some(if name.contains(HOLE) {
            Ruling::worked_out()
        } else if is_set && refusals.is_always(name) {
            Verdict::Unsupported.because("Saltire refuses it")
        } else if is_set && refusals.is_sometimes(name) {
            Verdict::Undecided.because("Saltire refuses it in some cases")
        } else if self.parameter(name).is_some() {
            Verdict::Native.into()
        } else if parameters.iter().any(|it| it.kind == ParameterKind::Kwargs) {
            Verdict::Native.because("among its **kwargs")
        } else {
            let hint = suggestion(name, parameters.iter().map(|it| it.name));
            Verdict::Unsupported
                .because("it has no such parameter".to_owned() + &hint.replace("\n  D", "; d"))
        })
    }
}

/// A step of a pipe.
pub(crate) fn renderer(name: &str) -> Ruling {
    match name {
        "py" => Verdict::Python.into(),
        _ if RENDERERS.contains(&name) => Verdict::Native.into(),
        _ => Verdict::Unsupported.into(),
    }
}

/// The value of a `template` argument.
pub(crate) fn engine(name: &str) -> Ruling {
    match name {
        _ if name.contains(HOLE) => Ruling::worked_out(),
        "jinja" | "py" => renderer(name),
        _ => Verdict::Unsupported.into(),
    }
}

impl Checker<'_> {
    /// Notes the use of a function.
    pub fn function(&mut self, spot: Spot, kind: Kind, name: &str) -> Found {
        let found = self.catalogue.function(kind, name);
        self.note(spot, kind, name, found.ruling.clone());
        found
    }

    pub fn argument(&mut self, spot: Spot, found: &Found, name: &str, is_set: bool) {
        if let Some(ruling) = found.argument(name, is_set) {
            self.note_argument(spot, &found.name, name, ruling);
        }
    }
}
