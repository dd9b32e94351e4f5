//! The architecture at the end of a name, as in `glibc.i686`.

/// A package for one of these is at home on any other in its group.
const GROUPS: [&str; 3] = [
    "x86_64 x86_64_v2",
    "i386 i486 i586 i686",
    "armv5tel armv5tejl armv6l armv6hl armv7l armv7hl armv7hnl",
];

const OTHERS: &str = "noarch aarch64 amd64 athlon geode ia32e ia64 loongarch64 ppc ppc64 ppc64le \
    ppc64iseries ppc64pseries riscv64 s390 s390x";

fn has(group: &str, arch: &str) -> bool {
    group.split_whitespace().any(|known| known == arch)
}

/// The bare name and the architecture, if it has one.
pub(super) fn split(name: &str) -> Option<(&str, &str)> {
    name.rsplit_once('.').filter(|(_, arch)| GROUPS.iter().chain([&OTHERS]).any(|it| has(it, arch)))
}

pub(super) fn is_native(arch: &str, osarch: &str) -> bool {
    ["noarch", osarch].contains(&arch) || GROUPS.iter().any(|it| has(it, arch) && has(it, osarch))
}

/// A package's name, with its architecture if that is foreign.
pub(super) fn qualified(name: &str, arch: &str, osarch: &str) -> String {
    if is_native(arch, osarch) { name.to_owned() } else { format!("{name}.{arch}") }
}
