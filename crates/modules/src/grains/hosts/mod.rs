//! Made-up hosts, whose grains must be those that real Salt gave them.
//!
//! `hosts.yaml` describes them. `record.py` runs Salt on each, and writes `recorded.jsonl`.

use saltire_config::MinionConfig;
use saltire_value::{Map, Value, json, map, yaml};
use tempfile::TempDir;

use super::{firmware, kernel, resolv_conf, storage, system};
use crate::system::fake::Fake;

/// These come from the kernel that runs the test.
const UNAME_GRAINS: [&str; 5] = ["kernel", "nodename", "kernelrelease", "kernelversion", "cpuarch"];

fn build(host: &Value) -> Fake {
    let section = |name| {
        let entries = host.get(name).and_then(Value::as_map).into_iter().flatten();
        entries.map(|(key, text)| (key.as_str().unwrap(), text.as_str().unwrap()))
    };
    let machine =
        section("programs").fold(Fake::new(), |fake, (line, text)| fake.answer(line, text));
    section("files").fold(machine, |fake, (path, text)| fake.file(path, text))
}

fn grains_of(machine: &Fake, config: &MinionConfig) -> Map {
    let mut grains = system(machine, config);
    for part in [kernel::parameters, resolv_conf::grains, firmware::efi, storage::mdadm] {
        grains.extend(part(machine));
    }
    if grains["osarch"] == grains["cpuarch"] {
        grains.remove("osarch");
    }
    grains.retain(|name, _| !UNAME_GRAINS.contains(&name.as_str().unwrap()));
    grains
}

#[test]
fn every_host_has_the_grains_that_salt_gave_it() {
    let folder = TempDir::new().unwrap();
    let overrides = map! { "id" => "test", "master" => "127.0.0.1" };
    let config = MinionConfig::load(folder.path(), overrides).unwrap();
    let hosts = yaml::load(include_str!("hosts.yaml")).unwrap().into_map().unwrap();
    let records = include_str!("recorded.jsonl").lines();
    let records: Map =
        records.flat_map(|line| json::load(line).unwrap().into_map().unwrap()).collect();
    assert!(hosts.keys().eq(records.keys()), "the hosts have changed: run record.py");

    let mut differences = Vec::new();
    for (name, host) in &hosts {
        // A record holds only what differs from the host that has nothing.
        let mut expected = records["nothing"].as_map().unwrap().clone();
        expected.extend(records[name].as_map().unwrap().clone());
        let found = grains_of(&build(host), &config);
        for grain in expected.keys().chain(found.keys().filter(|key| !expected.contains_key(*key)))
        {
            let (ours, salts) = (found.get(grain), expected.get(grain));
            if ours != salts {
                differences.push(format!("{name:?} {grain:?}: {ours:?}, but Salt has {salts:?}"));
            }
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}
