//! Comparing a file with what is wanted of it, and making up the difference.

use std::path::{Path, PathBuf};

use rustix::fs::{FileType, Stat};
use saltire_value::{Map, Value, map};

use super::Options;
use super::check::Check;
use super::compare::Difference;
use super::content::Content;
use super::origin::{Chosen, Fetched};
use crate::error::fail;
use crate::files::tree::follow_links;
use crate::files::{
    Entry, Flags, Mode, Permissions, Verification, back_up, install, kind, make_folders,
};
use crate::states::file::arguments::{absolute, parent};
use crate::states::{Report, State};
use crate::{Error, Result};

const UNABLE: &str = "Unable to manage file";

pub(super) enum Supply {
    Nothing,
    Inline(Vec<u8>),
    Source { sources: Value, trust: Verification },
}

/// The mode of the folders that `makedirs` makes.
pub(super) enum FolderMode {
    LikeFile,
    /// One that is false or empty leaves it to the umask.
    Given(Option<Mode>),
}

impl FolderMode {
    pub(super) fn parse(written: Option<Value>) -> Result<Self> {
        let Some(written) = written else { return Ok(Self::LikeFile) };
        Mode::parse(written.is_truthy().then_some(&written)).map(Self::Given)
    }
}

pub(super) struct Wanted<'a> {
    pub(super) state: &'a State,
    pub(super) name: &'a str,
    pub(super) supply: Supply,
    pub(super) permissions: Permissions,
    /// Whether the mode is the source's.
    pub(super) keeps_mode: bool,
    pub(super) attrs: Option<String>,
    pub(super) makedirs: bool,
    pub(super) dir_mode: FolderMode,
    pub(super) check: Check,
    pub(super) options: &'a Options,
    pub(super) leftovers: &'a Map,
}

/// What is to become of the file.
struct Plan<'a> {
    /// Where the name leads.
    path: PathBuf,
    old: Option<Stat>,
    /// `None` if the file has it already.
    content: Option<Content<'a>>,
    permissions: Permissions,
}

impl Wanted<'_> {
    pub(super) fn run(&self) -> Result<Report> {
        let Self { state, name, options, .. } = self;
        if !options.create && !Path::new(name).is_file() {
            return Ok(Report::success(format!(
                "File {name} is not present and is not set for creation"
            )));
        }
        self.permissions.require_accounts(state.test)?;
        let path = absolute(name)?;
        if path.is_dir() {
            return fail(format!("Specified target {name} is a directory"));
        }
        options.variables()?;
        self.flags()?;
        match &self.supply {
            Supply::Nothing if path.exists() => self.keep_content(path),
            _ if !options.replace && path.exists() => self.keep_content(path),
            Supply::Nothing => self.carry_out(self.plan(Content::empty())?),
            Supply::Inline(bytes) => self.carry_out(self.plan(Content::Bytes(bytes.into()))?),
            Supply::Source { sources, trust } => {
                let source = Chosen::new(self, sources, trust).map_err(Error::during(UNABLE))?;
                if source.vouches_for(path) {
                    return self.keep_content(path);
                }
                let outcome = self.plan_from(&source).and_then(|plan| self.carry_out(plan));
                if !options.keep_source && !state.test {
                    source.forget();
                }
                outcome
            }
        }
    }

    /// Where the name leads, and what is there.
    fn locate(&self) -> Result<(PathBuf, Option<Stat>)> {
        let name = Path::new(self.name);
        let path = if self.options.follow_symlinks {
            follow_links(name).map_err(Error::on(name))?
        } else {
            name.to_owned()
        };
        let old = Entry::at(&path, false).stat().ok();
        match old.as_ref().map(kind) {
            None | Some(FileType::RegularFile) => Ok((path, old)),
            Some(FileType::Symlink) if !self.options.follow_symlinks => Ok((path, old)),
            Some(_) => fail(format!("Specified target {} is not a regular file", self.name)),
        }
    }

    fn plan<'c>(&self, content: Content<'c>) -> Result<Plan<'c>> {
        let (path, old) = self.locate()?;
        let is_in_place = old.as_ref().is_some_and(is_regular) && content.is_in(&path)?;
        let content = (!is_in_place).then_some(content);
        Ok(Plan { path, old, content, permissions: self.permissions.clone() })
    }

    fn plan_from(&self, source: &Chosen) -> Result<Plan<'static>> {
        let (path, old) = self.locate()?;
        let fetched = source.fetch(old.as_ref().is_some_and(is_regular).then_some(&path));
        let fetched =
            if self.state.test { fetched } else { fetched.map_err(Error::during(UNABLE)) };
        let mut plan = match fetched? {
            Fetched::InPlace => {
                Plan { path, old, content: None, permissions: self.permissions.clone() }
            }
            Fetched::Content(content, expected) => {
                if let (Content::File(local), Some(expected)) = (&content, expected)
                    && !self.state.test
                {
                    source.verify(local, &expected, old.is_none())?;
                }
                self.plan(content)?
            }
        };
        if self.keeps_mode {
            plan.permissions.mode = source.mode()?;
        }
        Ok(plan)
    }

    fn carry_out(&self, plan: Plan) -> Result<Report> {
        let difference = self.difference(&plan)?;
        let matters = difference.as_ref().is_some_and(|it| it.matters) || plan.old.is_none();
        let mut changes: Map = difference.map(|it| ("diff", it.shown)).into_iter().collect();
        changes.extend(
            plan.old.map(|old| plan.permissions.lacking(&old).to_changes()).unwrap_or_default(),
        );
        let report = if self.state.test {
            self.foresee(&plan, changes)?
        } else {
            self.apply(&plan, changes)?
        };
        let is_slight =
            self.options.display.excuses_some() && !matters && !report.changes.is_empty();
        Ok(if is_slight { report.with("skip_req", true) } else { report })
    }

    fn difference(&self, Plan { path, old, content, .. }: &Plan) -> Result<Option<Difference>> {
        let (display, Some(new)) = (&self.options.display, content) else { return Ok(None) };
        let old = match old {
            None if !display.new_file_diff || new.length()? == 0 => return Ok(None),
            None => Content::empty(),
            Some(old) if !is_regular(old) && (!path.is_file() || new.is_in(path)?) => {
                let shown = "Replace symbolic link with regular file".to_owned();
                return Ok(Some(Difference { shown, matters: true }));
            }
            Some(_) => Content::File(path.clone()),
        };
        display.difference(self.state, &old, new).map(Some)
    }

    fn foresee(&self, plan: &Plan, mut changes: Map) -> Result<Report> {
        let name = self.name;
        if plan.old.is_none() && changes.is_empty() {
            changes.insert("newfile", name);
        } else if plan.old.is_some() && self.lacks_flags(&plan.path)? {
            changes.insert("attrs", self.attrs.clone());
        }
        if changes.is_empty() {
            return Ok(Report::success(format!("The file {name} is in the correct state")));
        }
        let comment = format!(
            "The file {name} is set to be changed\nNote: No changes made, actual changes may\nbe \
             different due to other states."
        );
        Ok(Report::pending(comment).with_changes(changes))
    }

    fn apply(&self, plan: &Plan, mut changes: Map) -> Result<Report> {
        let (name, Plan { path, old, content, permissions }) = (self.name, plan);
        if self.check.is_wanted() && (content.is_some() || !changes.is_empty()) {
            let current = Content::File(path.clone());
            let permissions =
                old.filter(is_regular).map_or(permissions.clone(), |old| permissions.or_of(&old));
            let objection = self.check.objection(
                self.state,
                content.as_ref().unwrap_or(&current),
                &permissions,
            );
            if let Some(report) = objection.map_err(Error::during("Unable to check_cmd file"))? {
                return Ok(report);
            }
        }
        let mut comment = format!("File {name} updated");
        match (content, old) {
            (Some(content), None) => {
                changes.extend(self.create(plan, content)?);
                if matches!(self.supply, Supply::Nothing) {
                    changes.insert("new", format!("file {name} created"));
                    comment = "Empty file".to_owned();
                } else {
                    changes.entry("diff".into()).or_insert("New file".into());
                }
            }
            (Some(content), Some(_)) => {
                self.overwrite(plan, content).map_err(Error::during("Failed to commit change"))?;
            }
            (None, Some(old)) if !changes.is_empty() => enforce(permissions, path, old)?,
            (None, _) => {}
        }
        let report = self.set_flags(path, Report::success(comment).with_changes(changes))?;
        if report.changes.is_empty() && report.result == Some(true) {
            return Ok(Report::success(format!("File {name} is in the correct state")));
        }
        Ok(report)
    }

    fn overwrite(&self, Plan { path, permissions, .. }: &Plan, content: &Content) -> Result<()> {
        if path.is_file() {
            back_up(self.state, path, self.options.backup.as_ref())?;
        }
        install(path, permissions, |file| content.write_to(file, path))
    }

    /// Returns the changes that Salt reports, as it makes the file first and adjusts it afterwards.
    fn create(&self, Plan { path, permissions, .. }: &Plan, content: &Content) -> Result<Map> {
        let folder = parent(path);
        if !folder.is_dir() {
            if !self.makedirs {
                return fail("Parent directory not present");
            }
            let mode = match self.dir_mode {
                FolderMode::LikeFile => permissions.mode.map(Mode::for_folder),
                FolderMode::Given(mode) => mode,
            };
            make_folders(folder, &permissions.with_mode(mode)).map_err(Error::during(UNABLE))?;
        }
        install(path, permissions, |file| content.write_to(file, path))
            .map_err(Error::during(UNABLE))?;
        let made = Entry::at(path, false).stat().map_err(Error::on(path))?;
        let is_copied = matches!(self.supply, Supply::Source { .. });
        let mode = permissions.mode.or(is_copied.then(|| Mode::of(made.st_mode)));
        Ok(permissions.with_mode(mode).lacking_at_birth(folder, Mode(0o600)).to_changes())
    }

    /// For a file whose content is not ours to change.
    fn keep_content(&self, path: &Path) -> Result<Report> {
        let (name, follow) = (self.name, self.options.follow_symlinks);
        let path =
            &if follow { follow_links(path).map_err(Error::on(path))? } else { path.to_owned() };
        let old = Entry::at(path, false).stat().map_err(Error::on(path))?;
        let (changes, held) = (self.permissions.lacking(&old).to_changes(), Mode::of(old.st_mode));
        let mut report = Report::success("").with_changes(changes);
        if !self.state.test {
            enforce(&self.permissions, path, &old)?;
        }
        if is_regular(&old) {
            report = self.set_flags(path, report)?;
        }
        if self.state.test {
            report.result = report.changes.is_empty().then_some(true);
            report.comment = match self.permissions.mode.filter(|mode| *mode != held) {
                Some(mode) => format!(
                    "File {name} will be updated with permissions {mode} from its current state of {held}"
                ),
                None => format!("File {name} not updated"),
            };
        } else if report.changes.is_empty() && report.result == Some(true) {
            report.comment =
                format!("File {name} exists with proper permissions. No changes made.");
        }
        Ok(report)
    }

    fn flags(&self) -> Result<Option<Flags>> {
        self.attrs.as_deref().map(Flags::parse).transpose()
    }

    fn lacks_flags(&self, path: &Path) -> Result<bool> {
        Ok(self.flags()?.is_some_and(|flags| !flags.are_met_by(Flags::of(path))))
    }

    fn set_flags(&self, path: &Path, mut report: Report) -> Result<Report> {
        let (Some(attrs), true) = (&self.attrs, self.lacks_flags(path)?) else { return Ok(report) };
        let old = Flags::of(path).to_string();
        let applied = if self.state.test { Ok(()) } else { Flags::parse(attrs)?.apply(path) };
        if let Err(cause) = applied {
            tracing::error!("Cannot set the attributes of {}: {cause}", path.display());
        }
        if self.state.test || !self.lacks_flags(path)? {
            report.changes.insert("attrs", map! { "old" => old, "new" => attrs.as_str() });
        } else {
            report.result = Some(false);
            report.comment = format!("Failed to change attributes to {attrs}");
        }
        Ok(report)
    }
}

fn is_regular(stat: &Stat) -> bool {
    kind(stat) == FileType::RegularFile
}

/// A file that a state names keeps its set-id bits when it changes hands.
fn enforce(permissions: &Permissions, path: &Path, old: &Stat) -> Result<()> {
    let mode = permissions.mode.unwrap_or(Mode::of(old.st_mode));
    permissions.with_mode(Some(mode)).enforce_on(path, false).map(drop)
}
