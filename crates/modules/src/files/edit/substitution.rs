//! Searching a file for a regular expression, and replacing what it matches.

use std::fs;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::Path;

use saltire_value::pattern::{Flags, escape};
use saltire_value::{Value, python};

use super::{Document, Reading, backup_suffix, shown, split_lines};
use crate::files::encoding::Encoding;
use crate::files::{expand_user, tree};
use crate::function::Parameters;
use crate::{Error, Result};

/// The arguments that the state and the execution function have in the same order.
#[derive(Parameters)]
pub(crate) struct Substitution {
    pattern: String,
    repl: Value,
    #[default(0)]
    count: i64,
    #[default(8)]
    flags: Value,
    /// The file is always read whole, as in Salt.
    #[default(1)]
    _bufsize: Value,
    #[default(false)]
    append_if_not_found: bool,
    #[default(false)]
    prepend_if_not_found: bool,
    not_found_content: Option<Value>,
    #[default(".bak")]
    backup: Value,
}

#[derive(Parameters)]
pub(crate) struct Manner {
    #[default(true)]
    pub show_changes: bool,
    #[default(false)]
    pub ignore_if_missing: bool,
}

#[derive(Parameters)]
pub(crate) struct Spelling {
    #[default(false)]
    backslash_literal: bool,
    encoding: Option<String>,
}

impl Substitution {
    /// The diff, or whether there is one.
    pub(crate) fn apply(
        &self,
        path: &str,
        manner: &Manner,
        spelling: &Spelling,
        dry_run: bool,
    ) -> Result<Value> {
        let Some(document) = open(path, manner.ignore_if_missing, spelling.reading()?)? else {
            return Ok(false.into());
        };
        if self.append_if_not_found && self.prepend_if_not_found {
            let message = "Only one of append and prepend_if_not_found is permitted";
            return Err(Error::Invocation(message.into()));
        }
        let new = self.new_lines(&document, spelling.backslash_literal)?;
        let diff = document.diff(&lines(&document.text, document.reading), &new).concat();
        let text = new.concat();
        if text != document.text && !dry_run {
            let backup = backup_suffix(&self.backup);
            document.save(&text, backup.as_deref())?;
            if let Some(suffix) = backup {
                link_to_backup(&expand_user(path), &suffix)?;
            }
        }
        Ok(shown(diff, manner.show_changes))
    }

    /// Only says whether the pattern is there.
    pub(crate) fn search(&self, path: &str, manner: &Manner, spelling: &Spelling) -> Result<bool> {
        let Some(document) = open(path, manner.ignore_if_missing, spelling.reading()?)? else {
            return Ok(false);
        };
        if self.append_if_not_found || self.prepend_if_not_found {
            let message = "search_only cannot be used with append/prepend_if_not_found";
            return Err(Error::Invocation(message.into()));
        }
        document.has(&self.pattern, read_flags(&self.flags)?)
    }

    fn new_lines(&self, document: &Document, backslash_literal: bool) -> Result<Vec<String>> {
        let (reading, flags) = (document.reading, read_flags(&self.flags)?);
        let repl = python::str(&self.repl);
        let template = if backslash_literal { repl.replace('\\', r"\\") } else { repl.clone() };
        let regex = reading.regex(&self.pattern, flags)?;
        let (text, replaced) = match usize::try_from(self.count) {
            Ok(count) => regex.substitute(&document.text, &reading.adopt(&template), count)?,
            Err(_) => (document.text.clone(), 0),
        };
        let mut new: Vec<_> = lines(&text, reading).into_iter().map(String::from).collect();
        if replaced > 0 || !(self.append_if_not_found || self.prepend_if_not_found) {
            return Ok(new);
        }
        let content = self.not_found_content.as_ref().filter(|content| content.is_truthy());
        let content = content.map_or(repl, python::str);
        if document.has(&format!(r"^{}(?:\r\n|$)", escape(&content)), flags | Flags::MULTILINE)? {
            return Ok(new);
        }
        let added = format!("{}\n", reading.adopt(&content));
        if self.prepend_if_not_found {
            new.insert(0, added);
        } else {
            if let Some(last) = new.last_mut().filter(|last| !last.ends_with('\n')) {
                last.push('\n');
            }
            new.push(added);
        }
        Ok(new)
    }
}

impl Spelling {
    fn reading(&self) -> Result<Reading> {
        let encoding = self.encoding.as_deref().map(Encoding::named).transpose()?;
        Ok(encoding.map_or(Reading::Bytes, Reading::As))
    }
}

impl Document {
    pub(crate) fn has(&self, pattern: &str, flags: Flags) -> Result<bool> {
        Ok(self.reading.regex(pattern, flags)?.search(&self.text)?)
    }
}

/// The text file that `path` leads to. `None` if it is missing and may be.
pub(crate) fn open(path: &str, may_be_missing: bool, reading: Reading) -> Result<Option<Document>> {
    let is_skipped = may_be_missing && !Path::new(&expand_user(path)).exists();
    (!is_skipped).then(|| open_existing(path, reading)).transpose()
}

pub(crate) fn open_existing(path: &str, reading: Reading) -> Result<Document> {
    let path = tree::real(expand_user(path))?;
    if !path.exists() {
        return Err(Error::Invocation(format!("File not found: {}", path.display())));
    }
    Document::open_text(&path, reading)
}

/// Salt's `preserve_inode=False` parts a file from its other names, which an edit here never does.
pub(crate) fn refuse_to_part_links(path: &str) -> Result<()> {
    match fs::metadata(expand_user(path)) {
        Ok(file) if file.is_file() && file.nlink() > 1 => Err(Error::unsupported("preserve_inode")),
        _ => Ok(()),
    }
}

/// Python's flags, given as a number, a name or a list of names.
pub(crate) fn read_flags(flags: &Value) -> Result<Flags> {
    let invalid = |flag| Error::Execution(format!("Invalid re flag given: {}", python::str(flag)));
    let add =
        |all: Flags, name| Ok(all | Flags::named(&python::str(name)).ok_or_else(|| invalid(name))?);
    match flags {
        Value::Int(number) => u32::try_from(*number).map(Flags).map_err(|_| invalid(flags)),
        Value::Str(_) => add(Flags::default(), flags),
        Value::List(names) => names.iter().try_fold(Flags::default(), add),
        other => Err(Error::Execution(format!(
            "Invalid re flags: \"{}\", must be given either as a single flag string, a list of \
             strings, as an integer, or as an re flag",
            python::str(other)
        ))),
    }
}

/// Python ends the lines of text at more characters than those of bytes.
fn lines(text: &str, reading: Reading) -> Vec<&str> {
    match reading {
        Reading::Bytes => split_lines(text),
        _ => python::lines_with_ends(text).collect(),
    }
}

/// A file that was edited through a link gets a link to its backup as well.
fn link_to_backup(given: &str, suffix: &str) -> Result<()> {
    let Ok(target) = fs::read_link(given) else { return Ok(()) };
    let (mut target, link) = (target.into_os_string(), format!("{given}{suffix}"));
    target.push(suffix);
    crate::files::put_in_place(link.as_ref(), |new| symlink(&target, new))
}
