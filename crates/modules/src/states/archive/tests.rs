//! Where Salt would lose work, or let an archive out of its folder.

use std::fs;
use std::io::Write;
use std::os::unix::fs::symlink;

use saltire_value::{Value, list};
use tar::EntryType::{self, Directory, Link, Regular, Symlink};

use crate::testing::Minion;

/// Each member is a type, a name, and its content or what it links to.
fn pack(minion: &Minion, members: &[(EntryType, &str, &str)]) {
    let mut archive = tar::Builder::new(Vec::new());
    for (kind, name, text) in members {
        let mut header = tar::Header::new_old();
        let (content, link) = if *kind == Regular { (*text, "") } else { ("", *text) };
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.as_old_mut().linkname[..link.len()].copy_from_slice(link.as_bytes());
        header.set_entry_type(*kind);
        header.set_mode(0o755);
        header.set_size(content.len() as u64);
        header.set_cksum();
        archive.append(&header, content.as_bytes()).unwrap();
    }
    fs::write(minion.path("a.tar"), archive.into_inner().unwrap()).unwrap();
}

fn extract(minion: &Minion, dest: &str, more: &[&str]) -> Value {
    let (dest, source) = (minion.path(dest), format!("source={}", minion.path("a.tar")));
    let words = ["archive.extracted", &dest, &source, "enforce_toplevel=False"];
    let results = minion.run("state.single", words.iter().chain(more).copied().collect()).value;
    results.as_map().unwrap().values().next().unwrap().clone()
}

fn succeeded(result: &Value) -> bool {
    result.get("result") == Some(&true.into())
}

#[test]
fn no_member_leaves_the_destination() {
    let minion = Minion::new("");
    minion.write("outside/kept", "kept");
    let outside = minion.path("outside");
    let archives: [&[_]; 6] = [
        &[(Regular, "../outside/kept", "new")],
        &[(Symlink, "way", "../outside"), (Regular, "way/kept", "new")],
        &[(Symlink, "way", &*outside), (Regular, "way/kept", "new")],
        &[(Symlink, "way", &*outside), (Directory, "way/kept/", "")],
        &[(Link, "twin", "../outside/kept"), (Regular, "twin", "new")],
        &[(Symlink, "way", "../outside"), (Link, "twin", "way/kept")],
    ];
    for (number, members) in archives.into_iter().enumerate() {
        pack(&minion, members);
        for more in [&[][..], &["force=True"], &["clean=True"]] {
            let result = extract(&minion, &format!("dest{number}"), more);
            assert!(format!("{result:?}").contains("outside the target"), "{result:?}");
            assert_eq!(minion.read("outside/kept"), "kept");
        }
    }
}

#[test]
fn a_file_replaces_a_link_and_an_absolute_name_lands_inside() {
    let minion = Minion::new("");
    minion.write("kept", "kept");
    pack(&minion, &[(Symlink, "file", "../kept"), (Regular, "file", "new"), (Regular, "/top", "")]);
    assert!(succeeded(&extract(&minion, "dest", &[])));
    assert_eq!(
        [minion.read("kept"), minion.read("dest/file"), minion.read("dest/top")],
        ["kept", "new", ""]
    );
}

#[test]
fn a_link_that_is_there_is_followed_only_inwards() {
    let minion = Minion::new("");
    minion.write("dest/share/other", "");
    symlink("share", minion.path("dest/in")).unwrap();
    symlink("..", minion.path("dest/out")).unwrap();
    pack(&minion, &[(Regular, "in/file", "new")]);
    assert!(succeeded(&extract(&minion, "dest", &[])));
    assert_eq!(minion.read("dest/share/file"), "new");
    pack(&minion, &[(Regular, "out/file", "new")]);
    assert!(!succeeded(&extract(&minion, "dest", &["options=v"])));
    assert!(!fs::exists(minion.path("file")).unwrap());
}

#[test]
fn no_member_of_a_zip_leaves_the_destination() {
    let minion = Minion::new("");
    for name in ["way/file", "../file"] {
        let mut zip = zip::ZipWriter::new(fs::File::create(minion.path("a.zip")).unwrap());
        let options = zip::write::SimpleFileOptions::default();
        zip.add_symlink("way", "..", options).unwrap();
        zip.start_file(name, options).unwrap();
        zip.write_all(b"new").unwrap();
        zip.finish().unwrap();
        let failure =
            minion.failure("archive.unzip", list![minion.path("a.zip"), minion.path("dest")]);
        assert!(failure.contains("outside the target"), "{failure}");
        assert!(!fs::exists(minion.path("file")).unwrap());
    }
}

#[test]
fn a_dry_run_removes_nothing_and_cleaning_mends_a_wrong_type() {
    let minion = Minion::new("");
    minion.write("dest/app/file/kept", "kept");
    pack(&minion, &[(Regular, "app/file", "new")]);
    let forecast = extract(&minion, "dest", &["force=True", "test=True"]);
    assert_eq!(forecast.get("result"), Some(&Value::Null));
    assert_eq!(minion.read("dest/app/file/kept"), "kept");
    assert!(succeeded(&extract(&minion, "dest", &["clean=True"])));
    assert_eq!(minion.read("dest/app/file"), "new");
}

#[test]
fn cleaning_spares_what_the_archive_does_not_name_and_the_archive() {
    let minion = Minion::new("");
    minion.write("dest/beside", "kept");
    minion.write("dest/app/stale", "");
    pack(&minion, &[(Directory, "./", ""), (Regular, "./app/file", "new")]);
    assert!(succeeded(&extract(&minion, "dest", &["clean=True"])));
    assert_eq!(minion.read("dest/beside"), "kept");
    assert!(!fs::exists(minion.path("dest/app/stale")).unwrap());
    assert!(!succeeded(&extract(&minion, "", &["clean_parent=True"])));
    assert!(fs::exists(minion.path("a.tar")).unwrap());
}

#[test]
fn an_update_survives_a_dry_run_and_reaches_every_destination() {
    let minion = Minion::new("");
    for version in ["one", "two"] {
        pack(&minion, &[(Regular, "file", version)]);
        let hash = crate::files::hash_file(
            saltire_config::HashType::Sha256,
            minion.path("a.tar").as_ref(),
        );
        let hash = format!("source_hash=sha256={}", hash.unwrap().hsum);
        for dest in ["first", "second"] {
            extract(&minion, dest, &[&hash, "source_hash_update=True", "test=True"]);
            extract(&minion, dest, &[&hash, "source_hash_update=True"]);
            assert_eq!(minion.read(&format!("{dest}/file")), version);
        }
    }
}

#[test]
fn listing_never_removes_a_local_archive_and_a_zip_that_fails_says_so() {
    let minion = Minion::new("");
    pack(&minion, &[(Regular, "file", "")]);
    let archive = minion.path("a.tar");
    assert_eq!(minion.value("archive.list", list![&archive, "clean=True"]), list!["file"]);
    assert!(
        minion
            .failure("archive.zip", list![minion.path("absent/a.zip"), &archive])
            .contains("absent")
    );
    assert!(fs::exists(archive).unwrap());
}
