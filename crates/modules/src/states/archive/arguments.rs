//! What `archive.extracted` is asked for, and whether that makes sense.

use std::path::Path;

use saltire_value::Value;

use super::Request;
use crate::Result;
use crate::archive::{Format, Trim};
use crate::error::fail;
use crate::files::normalize;
use crate::function::{Items, Kwargs, Parameters};

pub(super) const REFUSED: &str =
    "signature source_hash_sig signed_by_any signed_by_all keyring gnupghome template";

#[derive(Parameters)]
pub(super) struct Fetching {
    pub(super) source_hash: Option<String>,
    pub(super) source_hash_name: Option<String>,
    #[default(false)]
    pub(super) source_hash_update: bool,
    #[default(false)]
    pub(super) skip_files_list_verify: bool,
    #[default(false)]
    pub(super) skip_verify: bool,
    #[default(false)]
    pub(super) use_etag: bool,
}

#[derive(Parameters)]
pub(super) struct Layout {
    #[default(false)]
    pub(super) force: bool,
    #[default(false)]
    pub(super) overwrite: bool,
    #[default(false)]
    pub(super) clean: bool,
    #[default(false)]
    pub(super) clean_parent: bool,
    pub(super) user: Option<Value>,
    pub(super) group: Option<Value>,
    pub(super) if_missing: Option<String>,
    #[default(true)]
    pub(super) enforce_toplevel: bool,
    pub(super) enforce_ownership_on: Option<String>,
}

#[derive(Parameters)]
pub(super) struct Unpacking {
    archive_format: Option<String>,
    pub(super) password: Option<String>,
    pub(super) options: Option<String>,
    pub(super) list_options: Option<String>,
    #[default(false)]
    pub(super) trim_output: Trim,
    use_cmd_unzip: Option<bool>,
    #[default(true)]
    pub(super) extract_perms: bool,
}

pub(super) struct Keywords {
    pub(super) keep_source: bool,
    pub(super) excludes: Vec<String>,
}

impl Keywords {
    pub(super) fn read(mut given: Kwargs, warnings: &mut Vec<&str>) -> Result<Self> {
        if given.0.contains_key("keep") && given.0.contains_key("keep_source") {
            warnings.push("Both 'keep_source' and 'keep' were used. Since these both do the same thing, 'keep' was ignored.");
        }
        let keep = given.flag("keep", true);
        let (keep_source, Items(excludes)) =
            (given.flag("keep_source", keep), given.take("excludes")?);
        given.warn_unused();
        Ok(Self { keep_source, excludes })
    }
}

impl Request<'_> {
    /// `name` is the destination as it was written.
    pub(super) fn check(&self, name: &str) -> Result<()> {
        let Layout { if_missing, enforce_ownership_on: owned, .. } = &self.layout;
        let is_relative =
            |path: &Option<String>| path.as_ref().is_some_and(|path| !path.starts_with('/'));
        let (dest, bare) = (normalize(name.as_ref()), name.trim_end_matches('/'));
        let is_apart = |path: &String| {
            let path = normalize(path.as_ref());
            !path.starts_with(&dest) && Some(&*path) != dest.parent()
        };
        if self.fetching.skip_files_list_verify && self.fetching.skip_verify {
            fail("Only one of \"skip_files_list_verify\" and \"skip_verify\" can be set to True")
        } else if !name.starts_with('/') {
            fail(format!("{name} is not an absolute path"))
        } else if Path::new(bare).is_file() {
            fail(format!("{bare} exists and is not a directory"))
        } else if is_relative(if_missing) {
            fail("Value for 'if_missing' is not an absolute path")
        } else if is_relative(owned) {
            fail("Value for 'enforce_ownership_on' is not an absolute path")
        } else if owned.as_ref().is_some_and(is_apart) {
            fail(format!("Value for 'enforce_ownership_on' must be within {}", self.dest))
        } else {
            Ok(())
        }
    }
}

impl Unpacking {
    /// The archive's format, if the other arguments suit it.
    pub(super) fn format(&self, url: &str, warnings: &mut Vec<&str>) -> Result<Format> {
        let given = self.archive_format.as_deref().filter(|name| !name.is_empty());
        let Some(name) = given.or_else(|| Format::guess(url)).map(str::to_lowercase) else {
            return fail(
                "Could not guess archive_format from the value of the 'source' argument. Please set \
                 this archive_format to one of the following: tar, rar, zip",
            );
        };
        match (Format::named(&name)?, self.use_cmd_unzip) {
            (None, _) => fail(format!(
                "Invalid archive_format '{name}'. Either set it to a supported value (tar, rar, zip) \
                 or remove this argument and the archive format will be guessed based on file extension."
            )),
            (Some(Format::Tar), _) if self.password.is_some() => {
                fail("The 'password' argument is only supported for zip archives")
            }
            (Some(Format::Zip), Some(false)) if self.has_options() => fail(
                "'use_cmd_unzip' cannot be set to False if CLI options are being specified (via the \
                 'options' argument). Either remove 'use_cmd_unzip', or set it to True.",
            ),
            (Some(format), _) => {
                if self.password.is_some() && self.uses_program(format) {
                    warnings.push(
                        "Using a password in combination with setting 'use_cmd_unzip' to True is \
                         considered insecure. It is recommended to remove the 'use_cmd_unzip' argument \
                         (or set it to False) and allow Salt to extract the archive using Python's \
                         built-in ZIP file support.",
                    );
                }
                Ok(format)
            }
        }
    }

    fn has_options(&self) -> bool {
        self.options.as_ref().is_some_and(|options| !options.is_empty())
    }

    /// Whether `tar` or `unzip` does the work.
    pub(super) fn uses_program(&self, format: Format) -> bool {
        match format {
            Format::Tar => self.options.is_some(),
            Format::Zip => self.use_cmd_unzip.unwrap_or(self.has_options()),
        }
    }

    /// How many folders `options` has tar drop from each name.
    pub(super) fn stripped(&self, format: Format) -> usize {
        let options = self.options.as_deref().filter(|_| format == Format::Tar).unwrap_or_default();
        let mut words =
            options.split([' ', '\t', '\n', '=', '"', '\'']).filter(|word| !word.is_empty());
        words.find(|word| matches!(*word, "--strip" | "--strip-components"));
        words.next().and_then(|count| count.parse().ok()).unwrap_or(0)
    }
}
