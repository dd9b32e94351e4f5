//! Disks, volume groups and RAID arrays.

use std::collections::BTreeSet;
use std::fs;

use saltire_value::{Map, Value, map};

use crate::system::{Machine, words};

pub fn disks(machine: &dyn Machine) -> Map {
    let (mut disks, mut ssds) = (Vec::new(), Vec::new());
    for name in machine.list("/sys/block") {
        let device = format!("/sys/block/{name}");
        let target = fs::read_link(machine.path(&device));
        if target.is_ok_and(|target| target.starts_with("../devices/virtual")) {
            continue;
        }
        match machine.read_trimmed(&format!("{device}/queue/rotational")).as_deref() {
            Some("0") => ssds.push(name),
            Some("1") => disks.push(name),
            _ => {}
        }
    }
    map! { "disks" => disks, "ssds" => ssds }
}

pub fn lvm(machine: &dyn Machine) -> Map {
    if !machine.has_program("lvm") {
        return Map::new();
    }
    let report = |kind, columns| {
        machine.ask("lvm", &[kind, "-o", columns, "--noheadings"]).unwrap_or_default()
    };
    let groups = report("vgs", "vg_name");
    let volumes = if groups.is_empty() { String::new() } else { report("lvs", "vg_name,lv_name") };
    let volumes_of = |group| {
        let volume = |line| match words(line)[..] {
            [owner, volume] if owner == group => Some(volume),
            _ => None,
        };
        (group, volumes.lines().filter_map(volume).collect::<Value>())
    };
    map! { "lvm" => groups.lines().map(str::trim).map(volumes_of).collect::<Map>() }
}

pub fn mdadm(machine: &dyn Machine) -> Map {
    let Some(status) = machine.read("/proc/mdstat") else { return Map::new() };
    let names = status.lines().filter_map(|line| Some(line.split_once(" : ")?.0));
    let arrays: BTreeSet<_> = names.filter(|name| *name != "Personalities").collect();
    map! { "mdadm" => Value::from_iter(arrays) }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use saltire_value::list;

    use super::*;
    use crate::system::fake::Fake;

    #[test]
    fn disks_are_sorted_by_whether_they_spin_and_virtual_ones_left_out() {
        let mut machine = Fake::new().file("/sys/block/.keep", "");
        for (bus, name, spins) in
            [("pci", "sda", 1), ("pci", "nvme0n1", 0), ("virtual", "loop0", 1)]
        {
            let file = format!("/sys/devices/{bus}/{name}/queue/rotational");
            machine = machine.file(&file, format!("{spins}\n"));
            let link = machine.path(&format!("/sys/block/{name}"));
            symlink(format!("../devices/{bus}/{name}"), link).unwrap();
        }
        assert_eq!(disks(&machine), map! { "disks" => list!["sda"], "ssds" => list!["nvme0n1"] });
    }

    #[test]
    fn volumes_are_listed_under_their_groups() {
        let machine = Fake::new()
            .answer("lvm vgs -o vg_name --noheadings", "  spare\n  vg0\n")
            .answer("lvm lvs -o vg_name,lv_name --noheadings", "  vg0 root\n  vg0 swap\n");
        let groups = map! { "spare" => list![], "vg0" => list!["root", "swap"] };
        assert_eq!(lvm(&machine), map! { "lvm" => groups });
    }
}
