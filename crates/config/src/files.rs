//! Finding and reading the main file and all that it includes.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use saltire_value::{Value, python, yaml};

use crate::settings::Settings;
use crate::{Error, Place, Role, decode_text, paths};

const STANDARD_DIR: &str = "/etc/salt";
const MAX_INCLUDE_DEPTH: usize = 32;

/// The folder to read when no `-c` is given: `$SALT_CONFIG_DIR`, or else `/etc/salt`.
pub fn default_config_dir() -> PathBuf {
    path_from_environment("SALT_CONFIG_DIR").unwrap_or_else(|| STANDARD_DIR.into())
}

fn path_from_environment(variable: &str) -> Option<PathBuf> {
    env::var_os(variable).filter(|path| !path.is_empty()).map(PathBuf::from)
}

/// What the files set, without defaults.
pub(crate) fn read(role: Role, config_dir: &Path) -> Result<Settings, Error> {
    let config_dir = paths::absolute(&paths::expand_user(config_dir))?;
    let usual_file = config_dir.join(role.name());
    let named_file = path_from_environment(&format!("SALT_{}_CONFIG", role.name().to_uppercase()));
    let conf_file = match named_file {
        Some(file) if config_dir == Path::new(STANDARD_DIR) && file.is_file() => {
            paths::absolute(&file)?
        }
        _ => usual_file,
    };

    let mut settings = match fs::read(&conf_file) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Settings::default(),
        content => parse(&conf_file, content)?,
    };
    if !config_dir.is_dir() {
        let message = "the configuration folder does not exist".to_owned();
        settings.warnings.push(Place::File(config_dir.clone()).warning(message));
    }
    if !settings.values.contains_key("default_include") {
        let option = role.options().find(|option| option.key == "default_include");
        settings.values.insert("default_include", option.and_then(|one| one.default_for(role)));
    }

    // Both lists are the main file's, whatever the first one brings in.
    let mut chain = vec![canonical(&conf_file)];
    let by_default = included(&settings, "default_include", &config_dir, &mut chain)?;
    let by_name = included(&settings, "include", &config_dir, &mut chain)?;
    settings.replace_with(by_default);
    settings.replace_with(by_name);

    for (key, path) in [("config_dir", config_dir), ("conf_file", conf_file)] {
        settings.values.insert(key, paths::to_value(&path)?);
        settings.places.remove(key);
    }
    Ok(settings)
}

/// The files that `parent` names under `key`, merged. `chain` holds the files being read.
fn included(
    parent: &Settings,
    key: &str,
    folder: &Path,
    chain: &mut Vec<PathBuf>,
) -> Result<Settings, Error> {
    let mut merged = Settings::default();
    for pattern in parent.read::<Vec<String>>(key)? {
        let mut files = paths::glob(folder, &paths::expand_user(pattern.as_ref()))?;
        files.sort_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
        if files.is_empty() && key == "include" {
            let message = format!("include: '{pattern}' matches no files");
            merged.warnings.push(parent.place(key).warning(message));
        }
        for file in files {
            let identity = canonical(&file);
            if chain.contains(&identity) {
                return Err(parent.error(key, format!("{} includes itself", file.display())));
            }
            if chain.len() > MAX_INCLUDE_DEPTH {
                return Err(parent.error(key, format!("nested over {MAX_INCLUDE_DEPTH} deep")));
            }
            let mut settings = match parse(&file, fs::read(&file)) {
                // Salt's minion writes this file itself, and a crash can leave it cut short.
                Err(error) if file.ends_with("_schedule.conf") => {
                    let message = format!("{}; the file is ignored", error.cause);
                    merged.warnings.push(error.place.warning(message));
                    continue;
                }
                parsed => parsed?,
            };
            chain.push(identity);
            let nested = included(&settings, "include", file.parent().unwrap_or(folder), chain)?;
            chain.pop();
            settings.replace_with(nested);
            merged.merge_with(settings);
        }
    }
    Ok(merged)
}

fn canonical(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

fn parse(path: &Path, content: io::Result<Vec<u8>>) -> Result<Settings, Error> {
    let whole = || Place::File(path.to_owned());
    let at = |line| Place::Line(path.to_owned(), line);

    let bytes = content.map_err(|error| whole().error(format_args!("cannot be read: {error}")))?;
    let text = decode_text(&bytes).map_err(|error| at(error.line).error(error))?;
    let (document, lines) = yaml::load_with_lines(&text)
        .map_err(|error| at(error.line).error(explain(&error, &text)))?;
    let mut settings = match document {
        Value::Map(values) => Settings::from(values),
        empty if !empty.is_truthy() => Settings::default(),
        other => {
            let found = other.type_name();
            return Err(whole().error(format!("expected lines of 'key: value', not a {found}")));
        }
    };
    settings.places.extend(lines.iter().map(|(key, line)| (python::str(key), at(*line))));
    // An empty `id:` too: Salt calls that minion "None", and its key is accepted under that name.
    if let Some(id) = settings.values.get_mut("id") {
        *id = python::str(id).into();
    }
    Ok(settings)
}

/// YAML's own words, and the likely reason where that is invisible in an editor.
fn explain(error: &yaml::Error, text: &str) -> String {
    let line = text.lines().nth(error.line.saturating_sub(1)).unwrap_or_default();
    let mut lines_so_far = text.lines().take(error.line);
    if line.trim_start_matches(' ').starts_with('\t') {
        format!("{} (indent with spaces, not tabs)", error.cause)
    } else if let Some(index) = lines_so_far.position(|line| line.contains('\u{a0}')) {
        format!("{} (line {} holds a no-break space)", error.cause, index + 1)
    } else {
        error.cause.clone()
    }
}
