//! The distribution: `os`, `os_family`, `osrelease`, `osfinger` and their kin.

mod architecture;
mod names;
mod sources;

pub use architecture::package_architecture;
use saltire_value::{Map, Value, map, python};
use sources::{Fallback, OsRelease};

use super::version_parts;
use crate::system::Machine;

const LSB_ID: &str = "lsb_distrib_id";
const LSB_RELEASE: &str = "lsb_distrib_release";
const LSB_CODENAME: &str = "lsb_distrib_codename";

pub struct Distribution {
    os: String,
    full_name: String,
    release: String,
    codename: String,
    lsb: Map,
}

impl Distribution {
    pub fn detect(machine: &dyn Machine) -> Self {
        let os_release = OsRelease::read(machine);
        let fallback = Fallback::new(machine, &os_release);
        let mut lsb: Map = sources::lsb_release(machine).into_iter().collect();

        let name = os_release.get("NAME").or(lsb.get_str(LSB_ID));
        let name = name.map_or_else(|| fallback.name(), str::to_owned);
        let mut os = names::os(&name, os_release.get("ID").unwrap_or_default());
        let mut full_name = name.trim().to_owned();
        if !lsb.contains_key(LSB_ID) {
            lsb.extend(lsb_from(&os_release));
            if os_release.cpe().is_some_and(|(vendor, _)| is_suse(vendor)) {
                os = "SUSE".to_owned();
                if name == "openSUSE Leap" {
                    full_name = "Leap".to_owned();
                } else if os_release.get("VERSION") == Some("Tumbleweed") {
                    full_name = "Tumbleweed".to_owned();
                }
            }
        }
        correct_lsb(&mut lsb, &os);

        let release = lsb.get_str(LSB_RELEASE).map_or_else(|| fallback.version(), str::to_owned);
        let codename = match lsb.get_str(LSB_CODENAME).map(str::trim) {
            Some(name) if !name.is_empty() && !name.contains("Red Hat") => name.to_owned(),
            _ => fallback.codename(),
        };
        let mut found = Self { os, full_name, release: release.trim().to_owned(), codename, lsb };
        found.follow_suse_support(&os_release);
        found
    }

    /// From SLES 16 on, these fields name the product that is actually installed.
    fn follow_suse_support(&mut self, os_release: &OsRelease) {
        let fields = ["SUSE_SUPPORT_PRODUCT", "SUSE_SUPPORT_PRODUCT_VERSION", "SUSE_PRETTY_NAME"];
        let [Some(product), Some(version), pretty_name] = fields.map(|name| os_release.get(name))
        else {
            return;
        };
        self.codename = pretty_name.map_or_else(|| format!("{product} {version}"), str::to_owned);
        self.release = version.to_owned();
        if product == "SUSE Linux Micro" {
            self.full_name = "SL-Micro".to_owned();
        }
    }

    pub fn family(&self) -> &str {
        names::family(&self.os)
    }

    pub fn grains(&self) -> Map {
        let mut grains = map! {
            "os" => &self.os,
            "os_family" => self.family(),
            "oscodename" => &self.codename,
            "osfullname" => &self.full_name,
        };
        grains.extend(self.lsb.clone());
        grains.insert("osrelease", &self.release);
        grains
    }

    /// The grains that derive from the release. A rolling distribution may have none.
    pub fn release_grains(&self) -> Map {
        let parts = version_parts(&self.release);
        let Some(major) = parts.first().filter(|_| !self.release.is_empty()).cloned() else {
            return Map::new();
        };
        let os = self.os.as_str();
        let name =
            if matches!(os, "Debian" | "Raspbian" | "AlmaLinux") { os } else { &self.full_name };
        let version = match os {
            "Ubuntu" | "Pop" | "NixOS" => self.release.clone(),
            _ => python::str(&major),
        };
        let mut grains = map! { "osrelease_info" => parts };
        if let Value::Int(_) = major {
            grains.insert("osmajorrelease", major);
        }
        grains.insert("osfinger", format!("{name}-{version}"));
        grains
    }
}

fn is_suse(vendor: &str) -> bool {
    matches!(vendor.to_lowercase().as_str(), "suse" | "opensuse")
}

/// The LSB grains of a host that has no lsb-release file.
fn lsb_from(os_release: &OsRelease) -> Map {
    let field = |name| os_release.get(name);
    let release = match os_release.cpe() {
        Some(("opensuse", version)) if !version.is_empty() => Some(version),
        _ if field("ID") == Some("mendel") => {
            field("PRETTY_NAME").and_then(|name| name.split_whitespace().nth(2))
        }
        _ => None,
    };
    let grains = [
        (LSB_ID, field("NAME").map(str::trim)),
        (LSB_RELEASE, release.or(field("VERSION_ID"))),
        (LSB_CODENAME, field("VERSION_CODENAME").or(field("PRETTY_NAME"))),
    ];
    grains.into_iter().filter_map(|(grain, value)| Some((grain, value?))).collect()
}

fn correct_lsb(lsb: &mut Map, os: &str) {
    let codename = lsb.get_str(LSB_CODENAME).unwrap_or_default().to_owned();
    // Their os-release has only the major version; the release file has the rest.
    if codename.contains("CentOS Linux 7") || codename.contains("CentOS Linux 8") {
        lsb.remove(LSB_RELEASE);
    }
    let Some((_, bracketed)) = codename.split_once('(') else { return };
    let bracketed = bracketed.split(')').next().unwrap_or_default();
    if os == "AstraLinuxSE" {
        lsb.insert(LSB_CODENAME, bracketed.split(' ').next().unwrap_or_default().to_lowercase());
    } else if os.contains("Rocky") || os.contains("AlmaLinux") {
        lsb.insert(LSB_CODENAME, bracketed);
    }
}
