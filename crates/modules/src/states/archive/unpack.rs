//! Unpacking, by ourselves or with the program that `options` are for.

use std::path::Path;

use saltire_value::{Map, Value, map};

use super::Request;
use super::ownership::Owners;
use crate::archive::{Contents, Format, Presence, Target, tarball};
use crate::error::fail;
use crate::execution::archive::{self as execution, Unzipping};
use crate::execution::cmd::split_words;
use crate::files::make_folders;
use crate::function::Items;
use crate::states::Report;
use crate::{Error, Result};

pub(super) enum Unpacked {
    Members {
        names: Value,
        made_dest: bool,
    },
    /// What `cmd.run_all` says of a tar that failed.
    TarFailed(Map),
}

impl Unpacked {
    pub(super) fn report(self, request: &Request, reason: &str, source: &str) -> Report {
        let dest = &request.dest;
        match self {
            Self::TarFailed(outcome) => Report::failure("").with_changes(outcome),
            Self::Members { names, .. } if !names.is_truthy() => {
                Report::failure(format!("No files were extracted from {source}"))
            }
            Self::Members { names, made_dest } => {
                let mut report = Report::success(format!("{source} extracted to {dest}{reason}"));
                if let Some(count) = request.unpacking.trim_output.0 {
                    report.comment += &format!(". Output was trimmed to {count} number of lines");
                }
                if made_dest {
                    report.changes.insert("directories_created", vec![dest]);
                }
                report.changes.insert("extracted_files", names);
                report
            }
        }
    }
}

impl Request<'_> {
    pub(super) fn unpack(
        &self,
        archive: &Path,
        format: Format,
        contents: &Contents,
        owners: &Owners,
    ) -> Result<Unpacked> {
        let dest = Path::new(&self.dest);
        let made_dest = !dest.is_dir();
        make_folders(dest, &owners.of_new_folders())?;
        let target = Target::open(dest).map_err(Error::on(dest))?;
        // A program would follow a link that is there already.
        let leads_out =
            |(_, name): &(_, &str)| target.inspect(name).is_ok_and(|it| it == Presence::Outside);
        if let Some((_, name)) = contents.members().find(leads_out) {
            return fail(format!(
                "Cannot extract '{name}': it would lie outside the target directory"
            ));
        }
        let trimmed = |mut names: Vec<String>| {
            names.truncate(self.unpacking.trim_output.0.unwrap_or(usize::MAX));
            Value::from(names)
        };
        let names = match (format, &self.unpacking.options) {
            (Format::Zip, _) => self.unzip(archive)?.into(),
            (Format::Tar, None) => trimmed(tarball::extract(self.state, archive, &target)?),
            (Format::Tar, Some(options)) => {
                let keyword = map! { "cwd" => &self.dest, "redirect_stderr" => false };
                let outcome = execution::run(self.state, tar_command(options, archive)?, keyword)?;
                match execution::lines(&outcome) {
                    _ if outcome.get("retcode").is_some_and(Value::is_truthy) => {
                        return Ok(Unpacked::TarFailed(outcome));
                    }
                    names if names.is_empty() => "no tar output so far".into(),
                    names => trimmed(names),
                }
            }
        };
        Ok(Unpacked::Members { names, made_dest })
    }

    /// Finds, before anything is removed, that only `list_options` can read a tar archive.
    pub(super) fn check_readable(&self, archive: &Path, format: Format) -> Result<()> {
        if format == Format::Zip
            || self.unpacking.uses_program(format)
            || tarball::is_readable(archive)
        {
            return Ok(());
        }
        fail(
            "Failed to read from tar archive. If it is compressed with something other than gzip, \
             bzip2, xz or lzma, the 'options' argument is required, so that the tar command extracts it.",
        )
    }

    fn unzip(&self, archive: &Path) -> Result<Vec<String>> {
        let unpacking = &self.unpacking;
        let how = Unzipping {
            excludes: Items(self.keywords.excludes.clone()),
            options: unpacking.options.clone(),
            template: None,
            runas: None,
            trim_output: unpacking.trim_output,
            password: unpacking.password.clone(),
        };
        let (archive, dest) = (archive.to_string_lossy().into_owned(), self.dest.clone());
        if unpacking.uses_program(Format::Zip) {
            execution::cmd_unzip(self.state, archive, dest, how)
        } else {
            execution::unzip(self.state, archive, dest, how, unpacking.extract_perms)
        }
    }
}

/// A first word with no dash holds letters, as in `tar xzf`.
fn tar_command(options: &str, archive: &Path) -> Result<Vec<String>> {
    let mut options = split_words(options)?;
    options.retain(|option| !matches!(option.as_str(), "v" | "-v" | "--verbose"));
    let has_letters = options.first().is_some_and(|first| !first.starts_with('-'));
    let letters =
        if has_letters { options.remove(0).replace(['x', 'f'], "") } else { String::new() };
    let file = ["-f".to_owned(), archive.to_string_lossy().into_owned()];
    Ok(["tar".to_owned(), format!("xv{letters}")].into_iter().chain(options).chain(file).collect())
}
