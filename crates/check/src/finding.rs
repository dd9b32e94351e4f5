//! What the report is made of.

use std::path::{Path, PathBuf};

use crate::Checker;
use crate::skeleton::HOLE;

/// From the best news to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Native,
    Python,
    Undecided,
    Unsupported,
}

impl Verdict {
    pub const ALL: [Self; 4] = [Self::Native, Self::Python, Self::Undecided, Self::Unsupported];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Native => "native",
            Self::Python => "python",
            Self::Undecided => "undecided",
            Self::Unsupported => "unsupported",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    File,
    Option,
    Renderer,
    State,
    Function,
    Runner,
    Wheel,
    Beacon,
    Pillar,
    Engine,
    Returner,
    Argument,
    Filter,
    Test,
    Template,
    Extension,
    Import,
}

impl Kind {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::File => "file",
            Self::Option => "option",
            Self::Renderer => "renderer",
            Self::State => "state",
            Self::Function => "function",
            Self::Runner => "runner",
            Self::Wheel => "wheel",
            Self::Beacon => "beacon",
            Self::Pillar => "ext_pillar",
            Self::Engine => "engine",
            Self::Returner => "returner",
            Self::Argument => "argument",
            Self::Filter => "filter",
            Self::Test => "test",
            Self::Template => "template",
            Self::Extension => "extension",
            Self::Import => "import",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Finding {
    pub file: PathBuf,
    pub line: usize,
    pub kind: Kind,
    /// `*` stands for what a template works out.
    pub name: String,
    /// For an argument, its function.
    pub function: Option<String>,
    pub verdict: Verdict,
    pub note: Option<String>,
}

/// A line of a file.
#[derive(Clone, Copy)]
pub(crate) struct Spot<'a> {
    pub file: &'a Path,
    pub line: usize,
}

impl Spot<'_> {
    pub fn on(self, line: usize) -> Self {
        Self { line, ..self }
    }
}

#[derive(Clone)]
pub(crate) struct Ruling {
    pub verdict: Verdict,
    pub note: Option<String>,
}

impl From<Verdict> for Ruling {
    fn from(verdict: Verdict) -> Self {
        Self { verdict, note: None }
    }
}

impl Verdict {
    pub(crate) fn because(self, note: impl Into<String>) -> Ruling {
        Ruling { verdict: self, note: Some(note.into()) }
    }
}

impl Ruling {
    pub fn worked_out() -> Self {
        Verdict::Undecided.because("a template works it out")
    }
}

impl Finding {
    pub(crate) fn new(spot: Spot, kind: Kind, name: &str, ruling: impl Into<Ruling>) -> Self {
        let (Ruling { verdict, note }, name) = (ruling.into(), name.replace(HOLE, "*"));
        Self { file: spot.file.into(), line: spot.line, kind, name, function: None, verdict, note }
    }
}

impl Checker<'_> {
    pub fn note(&mut self, spot: Spot, kind: Kind, name: &str, ruling: impl Into<Ruling>) {
        self.findings.insert(Finding::new(spot, kind, name, ruling));
    }

    pub fn note_argument(&mut self, spot: Spot, function: &str, name: &str, ruling: Ruling) {
        let function = Some(function.replace(HOLE, "*"));
        self.findings
            .insert(Finding { function, ..Finding::new(spot, Kind::Argument, name, ruling) });
    }
}
