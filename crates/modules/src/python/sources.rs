//! Our Python, which is compiled into the program and never written to disk.

use saltire_value::Map;

macro_rules! embedded {
    ($($path:literal)*) => { &[$(($path, include_str!(concat!("../../python/", $path)))),*] };
}

pub(super) const BOOT: &str = include_str!("../../python/boot.py");

const CHILD: &[(&str, &str)] = embedded! {
    "_saltire/__init__.py"
    "_saltire/dunders.py"
    "_saltire/errors.py"
    "_saltire/facade.py"
    "_saltire/installed.py"
    "_saltire/link.py"
    "_saltire/loader.py"
    "_saltire/logs.py"
    "_saltire/master.py"
    "_saltire/runners.py"
    "_saltire/serve.py"
    "_saltire/wire.py"
};

/// Our own `salt` package.
const PACKAGE: &[(&str, &str)] = embedded! {
    "salt/__init__.py"
    "salt/client.py"
    "salt/config.py"
    "salt/exceptions.py"
    "salt/loader.py"
    "salt/modules.py"
    "salt/output.py"
    "salt/returners.py"
    "salt/runner.py"
    "salt/states.py"
    "salt/utils/__init__.py"
    "salt/utils/args.py"
    "salt/utils/beacons.py"
    "salt/utils/data.py"
    "salt/utils/decorators/__init__.py"
    "salt/utils/decorators/path.py"
    "salt/utils/dictupdate.py"
    "salt/utils/event.py"
    "salt/utils/files.py"
    "salt/utils/http.py"
    "salt/utils/jid.py"
    "salt/utils/json.py"
    "salt/utils/network.py"
    "salt/utils/odict.py"
    "salt/utils/path.py"
    "salt/utils/platform.py"
    "salt/utils/stringutils.py"
    "salt/utils/versions.py"
    "salt/utils/yaml.py"
    "salt/version.py"
    "salt/wheel.py"
};

/// Each file's text by its path.
pub(super) fn all(with_package: bool) -> Map {
    CHILD.iter().chain(PACKAGE.iter().filter(|_| with_package)).copied().collect()
}

/// Whether a module such as `salt.utils.files` can be imported with no Salt installed.
pub fn provides(module: &str) -> bool {
    let stem = module.replace('.', "/");
    let files = [format!("{stem}.py"), format!("{stem}/__init__.py")];
    // These two have a module for each built-in one.
    ["salt.modules.", "salt.states."].iter().any(|parent| module.starts_with(parent))
        || PACKAGE.iter().any(|(path, _)| files.iter().any(|file| file == path))
}
