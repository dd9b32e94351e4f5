//! What the firmware says of the machine: DMI, the device tree and EFI.

use std::fs;

use saltire_value::{Map, map};

use crate::system::Machine;

const DMI_FILES: [(&str, &str); 8] = [
    ("biosversion", "bios_version"),
    ("biosvendor", "bios_vendor"),
    ("boardname", "board_name"),
    ("productname", "product_name"),
    ("manufacturer", "sys_vendor"),
    ("biosreleasedate", "bios_date"),
    ("uuid", "product_uuid"),
    ("serialnumber", "product_serial"),
];

pub fn dmi(machine: &dyn Machine, file: &str) -> Option<String> {
    machine.read_trimmed(&format!("/sys/class/dmi/id/{file}"))
}

/// The maker, the model and the serial number. Only root may read some of them.
pub fn identity(machine: &dyn Machine) -> Map {
    let grain = |(grain, file)| {
        let text = dmi(machine, file)?;
        Some((grain, if grain == "uuid" { text.to_lowercase() } else { text }))
    };
    DMI_FILES.into_iter().filter_map(grain).collect()
}

pub fn device_tree(machine: &dyn Machine) -> Map {
    let property = |name| {
        let text = machine.read(&format!("/proc/device-tree/{name}"))?;
        Some(text.trim_end_matches('\0').to_owned()).filter(|text| !text.is_empty())
    };
    let mut grains = property("model").map_or_else(Map::new, |model| match model.split_once(',') {
        Some((maker, product)) => map! { "manufacturer" => maker, "productname" => product },
        None => map! { "productname" => &model },
    });
    if let Some(serial) = property("serial-number").or_else(|| property("system-id")) {
        grains.insert("serialnumber", serial);
    }
    grains
}

pub fn efi(machine: &dyn Machine) -> Map {
    let layouts = [("/sys/firmware/efi/efivars", ""), ("/sys/firmware/efi/vars", "/data")];
    let layout = layouts.into_iter().find(|(folder, _)| machine.exists(folder));
    let secure_boot = layout.is_some_and(|(folder, suffix)| {
        let mut variables = machine.list(folder);
        variables.retain(|name| name.starts_with("SecureBoot-"));
        let [variable] = variables.as_slice() else { return false };
        let content = fs::read(machine.path(&format!("{folder}/{variable}{suffix}")));
        content.is_ok_and(|content| content.ends_with(&[1]))
    });
    map! { "efi" => layout.is_some(), "efi-secure-boot" => secure_boot }
}
