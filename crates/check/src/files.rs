//! Going through the trees: every `.sls` file, and every template that one of them leads to.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use saltire_config::MinionConfig;
use saltire_jinja::outline::{Import, Outline, Piece};
use saltire_render::{Outliner, Pipe, places};
use saltire_value::yaml::{self, Located};
use saltire_value::{Map, json, map};

use crate::finding::{Ruling, Spot};
use crate::options::Daemon;
use crate::python::Source;
use crate::skeleton::{self, Skeleton};
use crate::states::Certainty;
use crate::tree::{Tree, Trees};
use crate::{Checker, Kind, Verdict, catalogue};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Purpose {
    /// Or reactions, which are written alike.
    States,
    Pillar,
    Top,
    Template,
}

#[derive(Clone)]
pub(crate) struct File {
    pub tree: Rc<Tree>,
    /// Within the tree.
    path: String,
    pub local: PathBuf,
    purpose: Purpose,
}

impl File {
    pub fn at(&self, line: usize) -> Spot<'_> {
        Spot { file: &self.local, line }
    }

    /// `tpldir` and its kin.
    fn globals(&self) -> Map {
        let folder = self.path.rsplit_once('/').unwrap_or_default().0;
        let mut places = places(&folder.replace('/', "."), Some(&format!("{folder}/init.sls")));
        places.extend(map! { "tplfile" => &self.path, "tplpath" => self.local.to_str() });
        places
    }
}

/// A file whose text has been through every step of its pipe that can be followed.
struct Parsed {
    file: File,
    text: String,
    outline: Outline,
    /// The renderer that makes data of it, if nothing but Jinja comes before that.
    format: Option<Format>,
}

#[derive(Clone, Copy)]
enum Format {
    Yaml,
    Json,
}

pub(crate) struct Reading<'a> {
    config: &'a MinionConfig,
    trees: &'a Trees,
    outliner: Outliner,
    pending: Vec<File>,
    seen: HashSet<PathBuf>,
    /// Those that are imported whole, and so may be data or macros, whatever their suffix.
    libraries: HashSet<PathBuf>,
}

impl<'a> Reading<'a> {
    pub fn new(config: &'a MinionConfig, trees: &'a Trees) -> Self {
        let (outliner, pending, seen, libraries) = Default::default();
        let mut reading = Self { config, trees, outliner, pending, seen, libraries };
        for tree in &trees.0 {
            for (path, local) in &tree.files {
                if let Some(purpose) = reading.purpose_of(tree, path, local) {
                    reading.add(tree, path, local, purpose);
                }
            }
        }
        reading
    }

    fn purpose_of(&self, tree: &Tree, path: &str, local: &Path) -> Option<Purpose> {
        if !tree.is_pillar && self.trees.is_nested_pillar(tree, local) {
            return None;
        }
        let (stem, suffix) = path.rsplit_once('.')?;
        match suffix {
            _ if path == self.config.state_top.trim_start_matches("salt://") => Some(Purpose::Top),
            // A dot in a state's name stands for a slash, so nothing can name these.
            "sls" if stem.contains('.') => None,
            "sls" if stem.rsplit('/').next() == Some("top") => Some(Purpose::Top),
            "sls" => Some(if tree.is_pillar { Purpose::Pillar } else { Purpose::States }),
            "jinja" => Some(Purpose::Template),
            _ => None,
        }
    }

    fn add(&mut self, tree: &Rc<Tree>, path: &str, local: &Path, purpose: Purpose) {
        if self.seen.insert(local.to_owned()) {
            let (tree, path, local) = (Rc::clone(tree), path.to_owned(), local.to_owned());
            self.pending.push(File { tree, path, local, purpose });
        }
    }

    /// Has a file outside the trees read for its reactions.
    pub fn add_reactor_file(&mut self, local: &Path) {
        let base = self.trees.states().find(|tree| tree.saltenv == "base");
        if let Some(tree) = base.or(self.trees.states().next()) {
            self.add(tree, "", local, Purpose::States);
        }
    }

    /// Has the files that `url` may mean read as templates, and says whether there are any.
    pub fn add_source(&mut self, from: &File, url: &str) -> bool {
        let Some(path) = url.strip_prefix("salt://") else { return false };
        let (path, saltenv) =
            path.split_once("?saltenv=").unwrap_or((path, from.tree.saltenv.as_str()));
        let tree = self.trees.states().find(|tree| tree.saltenv == saltenv).unwrap_or(&from.tree);
        !self.add_templates(tree, &resolve("", path)).is_empty()
    }

    fn add_templates(&mut self, tree: &Rc<Tree>, path: &str) -> Vec<PathBuf> {
        let found = tree.matching(path);
        found.iter().for_each(|(path, local)| self.add(tree, path, local, Purpose::Template));
        found.into_iter().map(|(_, local)| local.clone()).collect()
    }

    pub fn finish(mut self, checker: &mut Checker) {
        for (folder, cause) in self.trees.0.iter().flat_map(|tree| &tree.unread) {
            checker.unread(folder, cause);
        }
        let mut all: Vec<Parsed> = Vec::new();
        // All that is imported is known before any states are read. Those lead to more templates.
        while !self.pending.is_empty() {
            let start = all.len();
            while let Some(file) = self.pending.pop() {
                all.extend(self.parse(file, checker));
            }
            all[start..].iter().for_each(|parsed| self.read_data(parsed, checker));
        }
        let aliases = all.iter().flat_map(|parsed| &parsed.outline.aliases);
        let aliases: Vec<_> = aliases.filter(|it| &*it.1 == "salt").map(|it| &*it.0).collect();
        for Parsed { file, outline, .. } in &all {
            checker.template(file.at(1), outline, &aliases);
        }
    }

    fn parse(&mut self, file: File, checker: &mut Checker) -> Option<Parsed> {
        let content =
            fs::read(&file.local).inspect_err(|it| checker.unread(&file.local, it)).ok()?;
        let Ok(text) = String::from_utf8(content) else {
            // As a template, a binary file is copied as it is.
            if file.purpose != Purpose::Template {
                checker.note(file.at(1), Kind::File, "", Verdict::Unsupported.because("not UTF-8"));
            }
            return None;
        };
        let steps = match file.purpose {
            Purpose::Template => vec!["jinja".to_owned()],
            _ if text.trim().is_empty() => return None,
            _ => checker.pipe(file.at(1), Pipe::of(&text, &self.config.renderer)),
        };
        let has = |name: &str| steps.iter().any(|step| step == name);
        if has("py") {
            checker.python(file.at(1), &Source::read(&text), false);
        }
        let outline = if has("jinja") {
            let is_sls = matches!(file.purpose, Purpose::States | Purpose::Pillar);
            let outline = self.outliner.outline(self.config, is_sls, &text);
            outline.map_err(|(line, cause)| checker.invalid(file.at(line), cause)).ok()?
        } else {
            let output = vec![Piece::Text { text: text.as_str().into(), line: 1 }];
            Outline { output, ..Outline::default() }
        };
        outline.imports.iter().for_each(|import| self.follow(&file, import, checker));
        let format = match steps.iter().find(|step| *step != "jinja").map(String::as_str) {
            Some("yaml") => Some(Format::Yaml),
            Some("json") => Some(Format::Json),
            _ => None,
        };
        if format.is_none() && file.purpose == Purpose::States {
            let ruling = Verdict::Undecided.because("only its renderer can tell what it declares");
            checker.note(file.at(1), Kind::State, "*", ruling);
        }
        Some(Parsed { file, text, outline, format })
    }

    fn follow(&mut self, file: &File, import: &Import, checker: &mut Checker) {
        for name in skeleton::texts(&import.name, &file.globals()) {
            let found = self.add_templates(&file.tree, &resolve(&file.path, &name));
            if found.is_empty() {
                checker.unseen_template(file.at(import.line), &name);
            } else if import.is_whole {
                self.libraries.extend(found);
            }
        }
    }

    fn read_data(&mut self, parsed: &Parsed, checker: &mut Checker) {
        let Parsed { file, text, outline, format } = parsed;
        let globals = file.globals();
        if !file.tree.is_pillar {
            for output in &outline.macros {
                let skeleton = Skeleton::new(output, text, &globals);
                checker.states(file, &skeleton, Certainty::Doubtful, self);
            }
        }
        let Some(format) = format else { return };
        let is_library = self.libraries.contains(&file.local);
        let is_plain = matches!(&outline.output[..], [Piece::Text { .. }]) && !is_library;
        if is_plain && let Some((line, cause)) = format.fault(&outline.output) {
            return checker.invalid(file.at(line), cause);
        }
        let skeleton = Skeleton::new(&outline.output, text, &globals);
        match file.purpose {
            Purpose::States if is_library => {
                checker.states(file, &skeleton, Certainty::Doubtful, self);
            }
            Purpose::States => checker.states(file, &skeleton, Certainty::Sure, self),
            Purpose::Pillar => {
                for (key, value) in skeleton.documents.iter().flat_map(Located::entries) {
                    let key = key.as_str().unwrap_or_default();
                    checker.named_functions(Daemon::Minion, file.at(1), key, value);
                }
            }
            Purpose::Top | Purpose::Template => {}
        }
    }
}

impl Format {
    /// Why text that no template changes cannot be read, and where.
    fn fault(self, output: &[Piece]) -> Option<(usize, String)> {
        let [Piece::Text { text, line }] = output else { return None };
        let (at, cause) = match self {
            Self::Yaml => yaml::load(text).err().map(|error| (error.line, error.cause))?,
            Self::Json => {
                let start = if text.starts_with("#!") { text.find('\n')? } else { 0 };
                let data = Some(&text[start..]).filter(|data| !data.trim().is_empty())?;
                json::load(data).err().map(|error| (error.line, error.cause))?
            }
        };
        Some((line + at.saturating_sub(1), cause))
    }
}

/// `./a` and `../a` start from the importer's folder, and all else from the root.
fn resolve(importer: &str, name: &str) -> String {
    let mut parts = Vec::new();
    if name.starts_with("./") || name.starts_with("../") {
        parts.extend(importer.split('/'));
        parts.pop();
    }
    for part in name.split('/') {
        match part {
            "" | "." => {}
            ".." => _ = parts.pop(),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

impl Checker<'_> {
    pub fn unread(&mut self, file: &Path, cause: impl std::fmt::Display) {
        let ruling = Verdict::Undecided.because(format!("it cannot be read: {cause}"));
        self.note(Spot { file, line: 1 }, Kind::File, "", ruling);
    }

    fn invalid(&mut self, spot: Spot, cause: String) {
        self.note(spot, Kind::File, "", Verdict::Unsupported.because(cause));
    }

    pub fn unseen_template(&mut self, spot: Spot, name: &str) {
        let ruling = if name.contains(skeleton::HOLE) {
            Ruling::worked_out()
        } else {
            Verdict::Undecided.because("it is not in the tree")
        };
        self.note(spot, Kind::Template, &saltire_modules::files::redact(name), ruling);
    }

    /// Notes a pipe's renderers, and returns them.
    pub fn pipe(&mut self, spot: Spot, Pipe { steps, fault, is_default }: Pipe) -> Vec<String> {
        let rulings: Vec<_> = steps.iter().map(|step| (step, catalogue::renderer(step))).collect();
        let has_all = rulings.iter().all(|(_, it)| it.verdict != Verdict::Unsupported);
        if let Some(fault) = fault.filter(|_| has_all) {
            self.note(spot, Kind::Renderer, &steps.join("|"), Verdict::Unsupported.because(fault));
        }
        // The default is listed where it is set, and not for each file.
        for (step, ruling) in rulings {
            if !is_default || ruling.verdict != Verdict::Native {
                self.note(spot, Kind::Renderer, step, ruling);
            }
        }
        steps
    }
}
