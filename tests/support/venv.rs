//! Real Salt, installed with pip on first use.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;

use super::{Implementation, lock, target_dir, write};

/// Written last, so a folder without it is an install that was interrupted.
const MARKER: &str = ".complete";

/// The folder of this release's virtual environment.
pub fn ensure(version: &'static str) -> Result<PathBuf, String> {
    // A failure is remembered, so that each test does not wait for pip to fail again.
    static ATTEMPTS: Mutex<BTreeMap<&str, Result<(), String>>> = Mutex::new(BTreeMap::new());

    let venv = target_dir().join("salt").join(version);
    if !is_complete(&venv) {
        let mut attempts = ATTEMPTS.lock().unwrap();
        attempts.entry(version).or_insert_with(|| install(version, &venv)).clone()?;
    }
    Ok(venv)
}

/// A folder for `PYTHONPATH` with a library, such as `pyinotify==0.9.6`, that Salt does not bring.
pub fn python_library(requirement: &str) -> Result<PathBuf, String> {
    let folder = target_dir().join("salt").join(requirement);
    let _lock = lock(&folder.with_file_name(format!("{requirement}.lock")));
    if !folder.join(MARKER).exists() {
        let install = ["-m", "pip", "install", "--quiet", "--upgrade", requirement, "--target"];
        run(Command::new(Implementation::REFERENCE.path("python")).args(install).arg(&folder))?;
        write(&folder.join(MARKER), "");
    }
    Ok(folder)
}

fn is_complete(venv: &Path) -> bool {
    [MARKER, "bin/salt-call", "bin/python"].iter().all(|file| venv.join(file).exists())
}

fn install(version: &str, venv: &Path) -> Result<(), String> {
    let _lock = lock(&venv.with_file_name(format!("{version}.lock")));
    if is_complete(venv) {
        return Ok(());
    }
    if venv.exists() {
        fs::remove_dir_all(venv).map_err(|error| format!("{}: {error}", venv.display()))?;
    }
    run(Command::new(python()).args(["-m", "venv"]).arg(venv))?;
    run(Command::new(venv.join("bin/python"))
        .args(["-m", "pip", "install", "--quiet", &format!("salt=={version}")])
        .args(undeclared_dependencies(version).split_whitespace()))?;
    write(&venv.join(MARKER), "");
    Ok(())
}

/// The older releases import modules that Python has since dropped, so an older Python is preferred.
fn python() -> &'static str {
    let installed = |name: &&str| run(Command::new(name).args(["-c", "import ensurepip"])).is_ok();
    ["python3.11", "python3.10"].into_iter().find(installed).unwrap_or("python3")
}

fn undeclared_dependencies(version: &str) -> &'static str {
    match version {
        "3006.4" => {
            "looseversion packaging distro jinja2 jmespath msgpack pyyaml requests psutil \
             pycryptodomex pyzmq==25.1.2 setuptools"
        }
        _ => "",
    }
}

fn run(command: &mut Command) -> Result<(), String> {
    match command.output() {
        Ok(output) if output.status.success() => Ok(()),
        Ok(output) => Err(format!("{command:?}: {}", String::from_utf8_lossy(&output.stderr))),
        Err(error) => Err(format!("{command:?}: {error}")),
    }
}
