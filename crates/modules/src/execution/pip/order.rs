//! What pip is to install or remove, and its options for that.

use std::path::Path;

use saltire_config::MinionConfig;
use saltire_value::{Value, python};

use super::Pip;
use super::files::Staged;
use crate::error::fail;
use crate::execution::cmd::Finished;
use crate::files::{Client, redact};
use crate::function::{Items, Kwargs, any_number};
use crate::{Error, Result};

/// The arguments for options that pip has not had since its tenth version.
pub(crate) const WITHDRAWN: &str = "use_wheel no_use_wheel mirrors download no_install no_download \
    allow_all_external allow_external allow_unverified process_dependency_links";

const FLAGS: [(&str, &str); 7] = [
    ("upgrade", "--upgrade"),
    ("force_reinstall", "--force-reinstall"),
    ("ignore_installed", "--ignore-installed"),
    ("no_deps", "--no-deps"),
    ("no_cache_dir", "--no-cache-dir"),
    ("pre_releases", "--pre"),
    ("disable_version_check", "--disable-pip-version-check"),
];

const VALUES: [(&str, &str); 6] = [
    ("build", "--build"),
    ("target", "--target"),
    ("cache_dir", "--cache-dir"),
    ("download_cache", "--cache-dir"),
    ("source", "--src"),
    ("exists_action", "--exists-action"),
];

const LISTS: [(&str, &str); 4] = [
    ("no_binary", "--no-binary"),
    ("global_options", "--global-option"),
    ("install_options", "--install-option"),
    ("editable", "--editable"),
];

#[derive(Default)]
pub(crate) struct Order {
    pub(crate) pkgs: Vec<String>,
    pub(crate) requirements: Vec<String>,
    /// The options that say where packages come from.
    pub(crate) sources: Vec<String>,
    options: Vec<String>,
    saltenv: Option<String>,
}

fn items(given: &mut Kwargs, name: &str) -> Result<Vec<String>> {
    let Items(items) = given.take(name)?;
    Ok(items.into_iter().filter(|item| !item.is_empty()).collect())
}

/// Takes out an argument that says anything, as a list of none or one.
fn value(given: &mut Kwargs, name: &str) -> Vec<String> {
    given.0.remove(name).filter(Value::is_truthy).iter().map(python::str).collect()
}

fn pairs(option: &str, values: Vec<String>) -> impl Iterator<Item = String> {
    values.into_iter().flat_map(move |value| [option.to_owned(), value])
}

fn is_url(text: &str) -> bool {
    text.split_once(':')
        .is_some_and(|(scheme, _)| ["http", "https", "ftp", "file"].contains(&scheme))
}

impl Order {
    /// Takes out the arguments that both `pip install` and `pip uninstall` have.
    pub(crate) fn for_removal(config: &MinionConfig, given: &mut Kwargs) -> Result<Self> {
        // In a list with commas, a semicolon stands for one that is within a requirement.
        let has_commas = given.0.get("pkgs").is_some_and(|pkgs| pkgs.as_list().is_none());
        let pkgs = items(given, "pkgs")?.into_iter();
        let mut order = Self {
            pkgs: pkgs.map(|pkg| if has_commas { pkg.replace(';', ",") } else { pkg }).collect(),
            requirements: items(given, "requirements")?,
            saltenv: given.take("saltenv")?,
            ..Self::default()
        };
        let timeout = given.take::<Option<i64>>("timeout")?.filter(|seconds| *seconds != 0);
        let timeout = timeout.map(|seconds| seconds.to_string());
        order.sources.extend(pairs("--timeout", Vec::from_iter(timeout)));
        order.sources.extend(pairs("--proxy", Vec::from_iter(proxy(config, given.take("proxy")?))));
        order.options.extend(pairs("--log", value(given, "log")));
        for extra in any_number(given.0.remove("extra_args").as_ref()) {
            let words: Vec<_> = match extra.as_map() {
                Some(options) => options.iter().flat_map(|(name, value)| [name, value]).collect(),
                None => vec![extra],
            };
            if words.iter().any(|word| word.as_map().is_some() || word.as_list().is_some()) {
                let extra = python::str(extra);
                return Err(Error::Invocation(format!("Too many levels in 'extra_args': {extra}")));
            }
            order.options.extend(words.into_iter().map(python::str));
        }
        Ok(order)
    }

    /// Takes out all the arguments of `pip install`.
    pub(crate) fn for_installation(config: &MinionConfig, given: &mut Kwargs) -> Result<Self> {
        given.refuse(WITHDRAWN)?;
        let mut order = Self::for_removal(config, given)?;
        order.sources.extend(sources(given)?);
        let mut options = Vec::new();
        for (name, flag) in FLAGS {
            options.extend(given.flag(name, false).then(|| flag.to_owned()));
        }
        for (name, option) in VALUES {
            options.extend(pairs(option, value(given, name)));
        }
        for (name, option) in LISTS {
            options.extend(pairs(option, items(given, name)?));
        }
        // Those of `extra_args` come last, and so have the last word.
        order.options.splice(..0, options);
        order.check()?;
        Ok(order)
    }

    fn check(&self) -> Result<()> {
        let is_local = |it: &&str| *it == "." || it.starts_with("file://") || it.starts_with('/');
        let is_action = |it: &&str| ["s", "i", "w", "b"].contains(&&*it.to_lowercase());
        if let Some(action) = self.values("--exists-action").find(|it| !is_action(it)) {
            return fail(format!(
                "The exists_action pip option only supports the values s, i, w, and b. '{action}' \
                 is not valid."
            ));
        } else if self.values("--editable").any(|it| !is_local(&it) && !it.contains("egg=")) {
            return fail("You must specify an egg for this editable");
        }
        Ok(())
    }

    pub(crate) fn has(&self, flag: &str) -> bool {
        self.options.iter().any(|word| word == flag)
    }

    /// What follows each use of an option.
    pub(crate) fn values(&self, option: &str) -> impl Iterator<Item = &str> {
        self.options.windows(2).filter(move |pair| pair[0] == option).map(|pair| pair[1].as_str())
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.pkgs.is_empty() && self.requirements.is_empty() && !self.has("--editable")
    }

    pub(crate) fn install(&self, pip: &Pip) -> Result<Finished> {
        self.carry_out(pip, &["install"])
    }

    pub(crate) fn remove(&self, pip: &Pip) -> Result<Finished> {
        self.carry_out(pip, &["uninstall", "-y"])
    }

    fn carry_out(&self, pip: &Pip, verb: &[&str]) -> Result<Finished> {
        let client = Client::new(pip.context, self.saltenv.clone());
        let staged = Staged::new(pip, &client, &self.requirements)?;
        let mut words = verb.to_vec();
        words.extend(staged.paths.iter().flat_map(|path| ["--requirement", path]));
        words.extend(self.sources.iter().chain(&self.options).map(String::as_str));
        words.extend(["--"].into_iter().chain(self.pkgs.iter().map(String::as_str)));
        pip.run(words)
    }
}

/// Takes out the arguments that say where packages come from, and gives their options.
pub(super) fn sources(given: &mut Kwargs) -> Result<Vec<String>> {
    let mut words = Vec::new();
    for link in items(given, "find_links")? {
        if !is_url(&link) && !Path::new(&link).exists() {
            return fail(format!("'{link}' is not a valid URL or path"));
        }
        words.extend(["--find-links".to_owned(), link]);
    }
    let no_index = given.flag("no_index", false);
    for (name, option) in [("index_url", "--index-url"), ("extra_index_url", "--extra-index-url")] {
        let urls = value(given, name);
        if no_index && !urls.is_empty() {
            return fail(
                "'no_index' and ('index_url' or 'extra_index_url') are mutually exclusive.",
            );
        } else if let Some(url) = urls.iter().find(|url| !is_url(url)) {
            return fail(format!("'{}' is not a valid URL", redact(url)));
        }
        words.extend(pairs(option, urls));
    }
    words.extend(no_index.then(|| "--no-index".to_owned()));
    words.extend(pairs("--cert", value(given, "cert")));
    words.extend(pairs("--trusted-host", items(given, "trusted_host")?));
    Ok(words)
}

/// The one that is given, or else the minion's own unless that is `False`.
fn proxy(config: &MinionConfig, given: Value) -> Option<String> {
    if given.is_truthy() || given.as_bool().is_some() {
        return given.is_truthy().then(|| python::str(&given));
    }
    config.proxy_url()
}
