//! Unpacked archives.

mod arguments;
mod ownership;
mod plan;
mod source;
#[cfg(test)]
mod tests;
mod unpack;

use std::path::Path;

use saltire_value::{Map, Value};

use self::arguments::{Fetching, Keywords, Layout, Unpacking};
use self::ownership::Owners;
use self::plan::Plan;
use self::source::{Fetched, Source};
use super::{Report, State};
use crate::archive::{Archive, Contents, Format, zipfile};
use crate::error::fail;
use crate::function::{Function, Kwargs};
use crate::{Result, function, functions};

pub(super) fn functions() -> Vec<Function<State>> {
    functions![extracted]
}

/// Unpacks the tar or zip archive at `source` into the folder `name`, if any of it is missing there.
///
/// Nothing in the archive can land outside `name`. Tar may be compressed with gzip, bzip2, xz or lzma.
///
///     source_hash, source_hash_name   what the archive must match; one on the web needs a hash,
///                                     or else skip_verify or use_etag
///     source_hash_update              unpack again when the archive changes
///     skip_files_list_verify          with that, look at no file while the hash stays the same
///     keep_source                     whether the archive stays in the cache
///     archive_format                  tar or zip, if the source's name does not tell
///     if_missing                      do nothing if this path exists
///     overwrite                       unpack every time
///     force                           remove what has a member's name but another type
///     clean, clean_parent             first remove the archive's top level; first remove `name`
///     enforce_toplevel                refuse an archive that has more than one folder at its top
///     user, group                     who owns what was unpacked, or else enforce_ownership_on
///     options                         unpack with the program tar or unzip, and these options
///     list_options                    a command that decompresses it, such as 'zstd -dc'
///     password, extract_perms, use_cmd_unzip, excludes    for zip
///     trim_output                     how many names to report; True is 100
///
/// Signatures and rar archives are refused.
#[function(refuses = arguments::REFUSED)]
fn extracted(
    state: &State,
    name: String,
    source: Value,
    fetching: Fetching,
    layout: Layout,
    unpacking: Unpacking,
    kwargs: Kwargs,
) -> Result<Report> {
    let mut warnings = Vec::new();
    let keywords = Keywords::read(kwargs, &mut warnings)?;
    let request = Request {
        state,
        dest: format!("{}/", name.trim_end_matches('/')),
        fetching,
        layout,
        unpacking,
        keywords,
    };
    let mut changes = Map::new();
    // What was changed before a failure is still reported.
    let outcome =
        request.check(&name).and_then(|()| request.run(&source, &mut changes, &mut warnings));
    let mut report = Report::settle(outcome)?;
    report.changes.extend(changes);
    Ok(if warnings.is_empty() { report } else { report.with("warnings", warnings) })
}

struct Request<'a> {
    state: &'a State,
    /// Ends in a slash.
    dest: String,
    fetching: Fetching,
    layout: Layout,
    unpacking: Unpacking,
    keywords: Keywords,
}

impl Request<'_> {
    fn run(&self, sources: &Value, changes: &mut Map, warnings: &mut Vec<&str>) -> Result<Report> {
        if let Some(path) = self.layout.if_missing.as_ref().filter(|path| Path::new(path).exists())
        {
            return Ok(Report::success(format!("Path {path} exists")));
        }
        let owners = Owners::new(self)?;
        if self.fetching.source_hash_update && self.fetching.source_hash.is_none() {
            warnings.push("The 'source_hash_update' argument is ignored when 'source_hash' is not also specified.");
        }
        let mut source = Source::choose(self, sources)?;
        let format = self.unpacking.format(&source.url, warnings)?;
        let path = match source.fetch()? {
            Fetched::At(path) => path,
            Fetched::Settled(report) => return Ok(report),
        };
        let contents = self.list(
            Archive { path: &path, shown: &path.to_string_lossy() },
            format,
            &source.shown,
        )?;
        let plan = Plan::new(self, &contents, || source.has_changed(&path))?;
        let mut report = if let Some(forecast) = plan.forecast_of_cleaning() {
            return Ok(forecast);
        } else if plan.is_needed {
            source.verify_local(&path)?;
            if self.state.test {
                return Ok(plan.forecast(&source.shown));
            }
            self.check_readable(&path, format)?;
            plan.clear_the_way(&path, changes)?;
            self.unpack(&path, format, &contents, &owners)?.report(self, plan.reason, &source.shown)
        } else {
            Report::success("All files in archive are already present")
        };
        if report.result == Some(true) {
            source.remember(&path)?;
            owners.enforce(self, &contents, &mut report);
            source.discard(&path)?;
        }
        Ok(report)
    }

    fn list(&self, archive: Archive, format: Format, shown: &str) -> Result<Contents> {
        let Unpacking { password, list_options, .. } = &self.unpacking;
        if format == Format::Zip
            && password.is_none()
            && zipfile::is_encrypted(archive).unwrap_or(false)
        {
            return fail(format!(
                "Archive {shown} is password-protected, but no password was specified. Please set \
                 the 'password' argument."
            ));
        }
        let contents =
            archive.list(format, list_options.as_deref(), self.unpacking.stripped(format));
        let contents =
            contents.or_else(|error| fail(format!("{error}{}", self.workarounds(format))))?;
        if self.layout.enforce_toplevel
            && (contents.top_dirs().len() > 1 || !contents.top_files().is_empty())
        {
            let (format, dest) = (format.name(), &self.dest);
            return fail(format!(
                "Archive does not have a single top-level directory. To allow this archive to be \
                 extracted, set 'enforce_toplevel' to False. To avoid a '{format}-bomb' it may also \
                 be advisable to set a top-level directory by adding it to the 'name' value (for \
                 example, setting 'name' to {dest}some_dir instead of {dest})."
            ));
        }
        Ok(contents)
    }

    /// Salt's advice on an archive that cannot be listed.
    fn workarounds(&self, format: Format) -> String {
        let Layout { if_missing, enforce_ownership_on, user, group, .. } = &self.layout;
        let mut steps = String::new();
        if if_missing.is_none() {
            steps.push_str("\n- 'if_missing' must be set");
        }
        if enforce_ownership_on.is_none() && (user.is_some() || group.is_some()) {
            steps.push_str(
                "\n- Ownership cannot be managed without setting 'enforce_ownership_on'.",
            );
        }
        let advice = match format {
            _ if steps.is_empty() => return steps,
            Format::Zip => "The following workarounds must be used for this state to proceed",
            Format::Tar => {
                "If the source archive is a tar archive compressed using a compression type not \
                 natively supported by the tar command, then setting the 'list_options' argument may \
                 allow the contents to be listed. Otherwise, if Salt is unable to determine the \
                 files/directories in the archive, the following workaround(s) would need to be used \
                 for this state to proceed"
            }
        };
        format!(
            "\n\n{advice} (assuming the source file is a valid {} archive):\n{steps}",
            format.name()
        )
    }
}
