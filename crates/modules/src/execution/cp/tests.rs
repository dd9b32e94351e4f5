use std::cell::RefCell;
use std::fs;
use std::io::Write;
use std::os::unix::fs::{MetadataExt, symlink};
use std::rc::Rc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use saltire_config::HashType;
use saltire_value::{Map, list, map};

use crate::files::{FileHash, Files, Listing, gzip, hash_of};
use crate::testing::Minion;
use crate::{Context, Result, Services};

/// Lists one name, promises the content `right` for any, and delivers `deliveries` in turn.
struct Unreliable {
    name: &'static str,
    deliveries: RefCell<Vec<&'static str>>,
}

impl Files for Unreliable {
    fn environments(&self) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    fn list(&self, _: Listing, _: &str, _: &str) -> Result<Vec<String>> {
        Ok(vec![self.name.to_owned()])
    }

    fn symlinks(&self, _: &str, _: &str) -> Result<Map> {
        Ok(Map::new())
    }

    fn hash(&self, _: &str, _: &str) -> Result<Option<FileHash>> {
        Ok(hash_of(HashType::Md5, &b"right"[..]).ok())
    }

    fn mode(&self, _saltenv: &str, _path: &str) -> Result<Option<u32>> {
        Ok(None)
    }

    fn fetch(&self, _: &str, _: &str, out: &mut dyn Write) -> Result<bool> {
        Ok(out.write_all(self.deliveries.borrow_mut().remove(0).as_bytes()).is_ok())
    }
}

fn served_by(name: &'static str, deliveries: &[&'static str]) -> Minion {
    let mut minion = Minion::new("");
    let Context { config, functions, services, .. } = &*minion.context;
    let files = Rc::new(Unreliable { name, deliveries: deliveries.to_vec().into() });
    let services = Services { files, ..services.clone() };
    minion.context = Context::new(
        config.clone(),
        functions.clone(),
        services,
        Map::new(),
        Some(Default::default()),
    );
    minion
}

#[test]
fn a_file_changes_only_for_content_that_matches_its_hash() {
    let minion = served_by("", &["torn", "torn", "torn", "torn", "right"]);
    minion.write("dest", "old");
    let arg = list!["salt://file", minion.path("dest")];
    assert!(minion.failure("cp.get_file", arg.clone()).contains("does not match its hash"));
    assert_eq!(minion.read("dest"), "old");
    minion.value("cp.get_file", arg.clone());
    assert_eq!(minion.read("dest"), "right");
    // There is nothing more to deliver, and no need.
    minion.value("cp.get_file", arg);
}

#[test]
fn the_servers_names_cannot_leave_the_destination() {
    let minion = served_by("d/../../escaped", &["right"]);
    assert!(
        minion
            .failure("cp.get_dir", list!["salt://d", minion.path("dest")])
            .contains("unsafe path")
    );
    assert!(minion.failure("cp.cache_dir", list!["salt://d"]).contains("unsafe path"));
    for url in ["salt://../../escaped", "salt://escaped?saltenv=../.."] {
        assert!(minion.failure("cp.cache_file", list![url]).contains("outside the cache"));
    }
}

#[test]
fn the_cache_follows_a_file_that_becomes_a_folder_and_back() {
    let minion = Minion::new("");
    for name in ["a", "a/b/c", "a"] {
        minion.write(&format!("roots/{name}"), name);
        assert_eq!(minion.value("cp.get_file_str", list![format!("salt://{name}")]), name.into());
        fs::remove_dir_all(minion.path("roots")).unwrap();
    }
    let cache = fs::metadata(minion.path("var/cache/salt/minion/files/base")).unwrap();
    assert_eq!(cache.mode() & 0o777, 0o700);
}

#[test]
fn a_folder_is_copied_whole_or_the_job_fails() {
    let minion = Minion::new("");
    minion.write("roots/d/why?", "because");
    let arg = list!["salt://d", minion.path("out")];
    assert_eq!(minion.value("cp.get_dir", arg.clone()), list![minion.path("out/d/why?")]);
    assert_eq!(minion.read("out/d/why?"), "because");
    symlink("nowhere", minion.path("roots/d/broken")).unwrap();
    assert!(minion.failure("cp.get_dir", arg).contains("salt://d/broken"));
}

#[test]
fn a_file_that_is_not_received_fails_the_job() {
    let minion = Minion::new("");
    minion.write("dest", "old");
    let (one, two) = (map! { "a" => "1" }, map! { "a" => "1", "b" => "2" });
    assert_eq!(
        minion.failure("cp.recv", list![one, minion.path("no/such")]),
        "Destination unavailable"
    );
    assert!(minion.failure("cp.recv", list![two, minion.path("dest")]).contains("not a folder"));
    assert!(
        minion.failure("cp.recv", list![map! { "x/.." => "1" }, minion.path("")]).contains("False")
    );
    assert!(
        minion.failure("cp.recv_chunked", list![minion.path("dest"), "bm90"]).contains("unpack")
    );
    assert!(
        minion.failure("cp.recv_chunked", list![minion.path("dest"), ()]).contains("is a file")
    );
    assert_eq!(minion.read("dest"), "old");
}

#[test]
fn chunks_add_up_to_a_file_with_its_mode() {
    let minion = Minion::new("");
    let dest = minion.path("new/file");
    for (text, append) in [("one", false), ("two", true)] {
        let chunk = STANDARD.encode(gzip(text.as_bytes(), 9).unwrap());
        let keywords =
            map! { "__kwarg__" => true, "chunk" => chunk, "append" => append, "mode" => 0o100_640 };
        minion.value("cp.recv_chunked", list![&dest, keywords]);
    }
    assert_eq!(
        (minion.read("new/file"), fs::metadata(&dest).unwrap().mode()),
        ("onetwo".into(), 0o100_640)
    );
}
