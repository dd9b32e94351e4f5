//! Salt's names for distributions and their families.

/// The `os` grain, from a distribution's full name and its os-release `ID`.
pub fn os(full_name: &str, id: &str) -> String {
    let name = without_linux(full_name);
    let short: String =
        name.to_lowercase().chars().filter(|&letter| letter != ' ').take(10).collect();
    let known = match short.as_str() {
        _ if (id, full_name) == ("astra", "Astra Linux (Orel)") => "AstraLinuxCE",
        _ if (id, full_name) == ("astra", "Astra Linux (Smolensk)") => "AstraLinuxSE",
        _ if (id, full_name) == ("pop", "Pop!_OS") => "Pop",
        "alibabaclo" => "Alinux",
        "almalinux" | "almalinuxk" => "AlmaLinux",
        "alt" => "ALT",
        "amazonami" => "Amazon",
        "antergos" => "Antergos",
        "arch" => "Arch",
        "archarm" => "Arch ARM",
        "chapeau" => "Chapeau",
        "cloudlinux" | "cloudserve" => "CloudLinux",
        "debian" => "Debian",
        "enterprise" | "oracleserv" => "OEL",
        "fedoraremi" | "pidora" => "Fedora",
        "gentoobase" => "Gentoo",
        "korora" => "Korora",
        "linuxmint" => "Mint",
        "manjaro" | "manjarolin" => "Manjaro",
        "mendel" => "Mendel",
        "neon" => "KDE neon",
        "nilrt" => "NILinuxRT",
        "photon" => "VMware Photon OS",
        "poky" => "Poky",
        "pop" => "Pop",
        "raspbian" => "Raspbian",
        "redhatente" => "RedHat",
        "rocky" => "Rocky",
        "scientific" => "ScientificLinux",
        "sles" => "SUSE",
        "slesexpand" => "RES",
        "synology" => "Synology",
        "univention" => "Univention",
        "virtuozzo" => "Virtuozzo",
        "void" => "Void",
        _ => &name,
    };
    known.to_owned()
}

/// Drops "Linux" or "GNU/Linux" wherever it follows a separator, and the separator with it.
fn without_linux(name: &str) -> String {
    let mut kept = String::new();
    let mut rest = name.chars();
    while let Some(letter) = rest.next() {
        let after = ["gnu/linux", "linux"].into_iter().find_map(|word| {
            let (head, after) = rest.as_str().split_at_checked(word.len())?;
            head.eq_ignore_ascii_case(word).then_some(after)
        });
        match after {
            Some(after) if !letter.is_alphanumeric() && letter != '_' => rest = after.chars(),
            _ => kept.push(letter),
        }
    }
    kept.trim().to_owned()
}

#[rustfmt::skip]
const FAMILIES: [(&str, &[&str]); 9] = [
    ("Debian", &[
        "antiX", "AstraLinuxCE", "AstraLinuxSE", "Cumulus", "Deepin", "Devuan", "elementary",
        "elementary OS", "GCEL", "IDMS", "Kali", "KDE neon", "Linaro", "Mendel", "Mint", "neon",
        "OSMC", "Parrot OS", "Pop", "Raspbian", "Trisquel", "TurnKey", "Ubuntu", "Univention",
    ]),
    ("RedHat", &[
        "Alinux", "AlmaLinux", "AlmaLinux Kitten", "ALT", "AlterOS", "Amazon", "CentOS",
        "CentOS Stream", "Chapeau", "CloudLinux", "FedBerry", "Fedora", "GoOSe", "Korora", "OEL",
        "openEuler", "OVS", "RED OS", "RES", "Rocky", "Sangoma", "Scientific", "ScientificLinux",
        "Virtuozzo", "VMware Photon OS", "XCP", "XCP-ng", "XenServer",
    ]),
    ("Suse", &[
        "alfaLinux", "alfaLinux Rise", "openSUSE", "openSUSE Leap", "openSUSE Tumbleweed", "SLED",
        "SLES", "SLES_SAP", "SUSE", "SUSE Enterprise Server", "SUSE  Enterprise Server",
    ]),
    ("Arch", &["Antergos", "Arch ARM", "EndeavourOS", "Manjaro", "Manjaro ARM"]),
    ("Bluewhite", &["Bluewhite64"]),
    ("Gentoo", &["Funtoo"]),
    ("Mandriva", &["Mandrake"]),
    ("Slackware", &["Slamd64"]),
    ("VMware", &["VMwareESX"]),
];

/// A distribution that Salt does not know is its own family, whatever its `ID_LIKE` says.
pub fn family(os: &str) -> &str {
    FAMILIES.iter().find(|(_, members)| members.contains(&os)).map_or(os, |(family, _)| family)
}
