//! Why a template failed, and where.

use std::fmt;
use std::rc::Rc;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The families of Python exceptions that Salt reports in different words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// `TemplateSyntaxError`.
    Syntax,
    /// `UndefinedError`.
    Undefined,
    /// `TemplateNotFound`. The message is the name.
    NotFound,
    /// Any other `TemplateRuntimeError`, and the sandbox's refusals.
    Runtime,
    /// One of Python's own, such as `TypeError`.
    Python,
    /// One of this crate's limits.
    Limit,
    /// A function of the host's failed. This crate never makes one.
    Host,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    pub template: String,
    pub line: usize,
}

#[derive(Clone, Debug)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    kind: ErrorKind,
    message: String,
    trace: Vec<Place>,
    /// Whether the template or macro that is being unwound is already in the trace.
    is_placed: bool,
}

impl Error {
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        let message = message.into();
        Self(Box::new(Details { kind, message, trace: Vec::new(), is_placed: false }))
    }

    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The cause, in Jinja2's words.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// Where it happened, then each call, include and import that led there.
    pub fn trace(&self) -> &[Place] {
        &self.0.trace
    }

    pub(crate) fn syntax(message: impl Into<String>, template: &Rc<str>, line: usize) -> Self {
        Self::new(ErrorKind::Syntax, message).at(template, line)
    }

    /// Notes the place, unless a statement further in has done so.
    pub(crate) fn at(mut self, template: &str, line: usize) -> Self {
        if !self.0.is_placed {
            self.0.is_placed = true;
            let place = Place { template: template.to_owned(), line };
            if !self.0.trace.contains(&place) {
                self.0.trace.push(place);
            }
        }
        self
    }

    /// Leaves a template or a macro, so that the caller adds its own place.
    pub(crate) fn unwound(mut self) -> Self {
        self.0.is_placed = false;
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.kind() == ErrorKind::NotFound {
            f.write_str("template not found: ")?;
        }
        f.write_str(self.message())?;
        for (index, Place { template, line }) in self.trace().iter().enumerate() {
            let relation = if index == 0 { "in" } else { "from" };
            write!(f, "\n  {relation} {template}, line {line}")?;
        }
        Ok(())
    }
}

impl std::error::Error for Error {}

/// An [`Error`] from a format string: one of Python's own, unless a kind comes first.
#[macro_export]
macro_rules! error {
    ($kind:ident, $($format:tt)+) => {
        $crate::Error::new($crate::ErrorKind::$kind, format!($($format)+))
    };
    ($($format:tt)+) => { $crate::error!(Python, $($format)+) };
}

/// Returns an [`error!`].
#[macro_export]
macro_rules! fail {
    ($($error:tt)+) => { return Err($crate::error!($($error)+)) };
}
