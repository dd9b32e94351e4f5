//! Python's `%(name)-8s` layouts for log lines, and JSON.

use std::cell::LazyCell;
use std::path::Path;
use std::{process, thread};

use jiff::fmt::strtime::{BrokenDownTime, Config};
use jiff::{Timestamp, ZonedDateTime};
use saltire_value::{json, map};
use tracing::{Level, Metadata};

pub(super) struct Record<'a> {
    metadata: &'a Metadata<'a>,
    name: String,
    message: String,
    /// Finding the time zone reads files, which a layout without the time never pays for.
    time: LazyCell<ZonedDateTime>,
}

impl<'a> Record<'a> {
    /// Messages quote peers, so whatever could forge a line or drive a terminal is escaped.
    /// An indented line cannot pass for a record, so the place of an error keeps its layout.
    pub fn new(metadata: &'a Metadata<'a>, name: String, text: &str) -> Self {
        let mut message = String::with_capacity(text.len());
        for (at, character) in text.char_indices() {
            if character.is_control() && character != '\t' && !text[at..].starts_with("\n  ") {
                message.extend(character.escape_default());
            } else {
                message.push(character);
            }
        }
        Self { metadata, name, message, time: LazyCell::new(saltire_config::host::now) }
    }

    /// The level's name and number in Python, and its colour on a terminal.
    fn level(&self) -> (&'static str, u8, u8) {
        match *self.metadata.level() {
            Level::ERROR => ("ERROR", 40, 31),
            Level::WARN => ("WARNING", 30, 33),
            Level::INFO => ("INFO", 20, 32),
            Level::DEBUG => ("DEBUG", 10, 36),
            Level::TRACE => ("TRACE", 5, 35),
        }
    }

    fn to_json(&self) -> String {
        let fields = map! {
            "time" => Timestamp::now().to_string(),
            "level" => self.level().0.to_lowercase(),
            "logger" => &self.name,
            "pid" => process::id(),
            "message" => &self.message,
        };
        json::dump(&fields.into())
    }

    fn source(&self) -> &Path {
        Path::new(self.metadata.file().unwrap_or_default())
    }
}

/// Gives a field's text, from the record and the date format.
type Getter = fn(&Record, &str) -> String;

fn getter(field: &str) -> Option<Getter> {
    Some(match field {
        "message" => |record, _| record.message.clone(),
        "name" => |record, _| record.name.clone(),
        "levelname" => |record, _| record.level().0.to_owned(),
        "levelno" => |record, _| record.level().1.to_string(),
        "asctime" => |record, format| {
            let time = BrokenDownTime::from(&*record.time);
            time.to_string_with_config(&Config::new().lenient(true), format).unwrap_or_default()
        },
        "msecs" => |record, _| record.time.millisecond().to_string(),
        "created" => |record, _| record.time.timestamp().as_duration().as_secs_f64().to_string(),
        "lineno" => |record, _| record.metadata.line().unwrap_or(0).to_string(),
        "pathname" => |record, _| record.source().display().to_string(),
        "filename" => |r, _| r.source().file_name().unwrap_or_default().display().to_string(),
        "module" => |r, _| r.source().file_stem().unwrap_or_default().display().to_string(),
        "process" => |_, _| process::id().to_string(),
        "processName" => |_, _| "MainProcess".to_owned(),
        "threadName" => |_, _| thread::current().name().unwrap_or_default().to_owned(),
        "bracketname" => |record, _| format!("[{:<17}]", record.name),
        "bracketlevel" => |record, _| format!("[{:<8}]", record.level().0),
        "bracketprocess" => |_, _| format!("[{:>5}]", process::id()),
        "colorname" => |record, _| format!("\x1b[0;1;32m[{:<17}]\x1b[0;0m", record.name),
        "colorlevel" => |r, _| format!("\x1b[0;1;{}m[{:<8}]\x1b[0;0m", r.level().2, r.level().0),
        "colorprocess" => |_, _| format!("\x1b[0;1;34m[{:>5}]\x1b[0;0m", process::id()),
        "colormsg" => |r, _| format!("\x1b[0;{}m{}\x1b[0;0m", r.level().2, r.message),
        _ => return None,
    })
}

pub(super) enum Layout {
    Fields { pieces: Vec<Piece>, date_format: String },
    Json,
}

pub(super) enum Piece {
    Text(String),
    Field(Getter, Shape),
}

/// What lies between a field's name and the end of its conversion, as in `-8s` or `03d`.
pub(super) struct Shape {
    to_the_left: bool,
    zero_filled: bool,
    width: u16,
    longest: Option<u16>,
}

impl Layout {
    pub fn new(line_format: &str, date_format: &str, warnings: &mut Vec<String>) -> Self {
        let mut pieces = Vec::new();
        let mut rest = line_format;
        while let Some((text, after)) = rest.split_once('%') {
            pieces.push(Piece::Text(text.to_owned()));
            let Some((name, shape, after_field)) = split_field(after) else {
                pieces.push(Piece::Text("%".to_owned()));
                rest = after.strip_prefix('%').unwrap_or(after);
                continue;
            };
            match getter(name) {
                Some(getter) => pieces.push(Piece::Field(getter, shape)),
                None => warnings.push(format!("The log field %({name}) is not supported")),
            }
            rest = after_field;
        }
        pieces.push(Piece::Text(rest.to_owned()));
        Self::Fields { pieces, date_format: date_format.to_owned() }
    }

    pub fn render(&self, record: &Record) -> String {
        let Self::Fields { pieces, date_format } = self else { return record.to_json() };
        let mut line = String::new();
        for piece in pieces {
            match piece {
                Piece::Text(text) => line += text,
                Piece::Field(get, shape) => line += &shape.apply(get(record, date_format)),
            }
        }
        line
    }
}

/// Splits `(name)-8s` off the front of `text`.
fn split_field(text: &str) -> Option<(&str, Shape, &str)> {
    let (name, after) = text.strip_prefix('(')?.split_once(')')?;
    let (modifiers, rest) = after.split_once(|c: char| c.is_ascii_alphabetic())?;
    let (width, precision) = modifiers.split_once('.').unwrap_or((modifiers, ""));
    let is_text = after.strip_prefix(modifiers)?.starts_with('s');
    let shape = Shape {
        to_the_left: width.starts_with('-'),
        zero_filled: width.starts_with('0') && !is_text,
        width: width.trim_start_matches('-').parse().unwrap_or(0),
        longest: precision.parse().ok().filter(|_| is_text),
    };
    Some((name, shape, rest))
}

impl Shape {
    fn apply(&self, mut text: String) -> String {
        if let Some(longest) = self.longest {
            text = text.chars().take(longest.into()).collect();
        }
        let width = usize::from(self.width);
        match (self.to_the_left, self.zero_filled) {
            (true, _) => format!("{text:<width$}"),
            (false, true) => format!("{text:0>width$}"),
            (false, false) => format!("{text:>width$}"),
        }
    }
}
