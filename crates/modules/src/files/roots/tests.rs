use std::os::unix::fs::symlink;

use saltire_value::map;
use saltire_value::pattern::python_regex;
use tempfile::TempDir;

use super::*;

/// Two roots for `base`, a folder for each other environment, and a file outside them all.
fn tree() -> (TempDir, Roots) {
    let scratch = TempDir::new().unwrap();
    let at = |path: &str| scratch.path().join(path);
    for file in ["one/a", "one/d/b", "one/x?y", "two/a", "two/c.swp", "envs/dev/e", "secret"] {
        fs::create_dir_all(at(file).parent().unwrap()).unwrap();
        fs::write(at(file), file).unwrap();
    }
    fs::create_dir(at("one/empty")).unwrap();
    symlink("d/b", at("one/inner")).unwrap();
    symlink(at("secret"), at("one/outer")).unwrap();
    let roots = Roots {
        environments: BTreeMap::from([
            ("base".to_owned(), vec![at("one"), at("two"), at("absent")]),
            (ANY_ENVIRONMENT.to_owned(), vec![at("envs/__env__")]),
        ]),
        ignore_regexes: Vec::new(),
        ignore_globs: Vec::new(),
        follow_symlinks: true,
        ignore_symlinks: false,
        hashes: Hashes::new("md5".parse().unwrap()),
    };
    (scratch, roots)
}

fn content(roots: &Roots, saltenv: &str, path: &str) -> Option<String> {
    let mut out = Vec::new();
    roots.fetch(saltenv, path, &mut out).unwrap().then(|| String::from_utf8(out).unwrap())
}

fn files(roots: &Roots, prefix: &str) -> Vec<String> {
    roots.list(Listing::Files, "base", prefix).unwrap()
}

#[test]
fn a_path_is_read_as_salt_reads_it() {
    let (_scratch, roots) = tree();
    for (path, file) in [
        ("a", "one/a"),
        ("c.swp", "two/c.swp"),
        ("./d//b/", "one/d/b"),
        ("a?index=1", "two/a"),
        ("e?saltenv=dev", "envs/dev/e"),
        ("|x?y", "one/x?y"),
    ] {
        assert_eq!(content(&roots, "base", path).as_deref(), Some(file), "{path}");
    }
    assert_eq!(roots.find("base", "./d//b").unwrap().rel, "d/b");
}

#[test]
fn no_path_or_environment_leaves_a_root() {
    let (scratch, roots) = tree();
    let outside = scratch.path().to_str().unwrap();
    let (absolute, escaped) = (format!("{outside}/secret"), format!("|{outside}/secret"));
    for path in ["../secret", "d/../../secret", "|../secret", &absolute, &escaped, "", "d", "a\0"] {
        assert!(roots.find("base", path).is_none(), "{path:?}");
    }
    for saltenv in ["..", "dev/../..", outside, ".", "", "dev\0"] {
        assert!(roots.find(saltenv, "secret").is_none(), "{saltenv:?}");
        assert!(roots.find("base", &format!("secret?saltenv={saltenv}")).is_none(), "{saltenv:?}");
        assert!(roots.list(Listing::Files, saltenv, "").unwrap().is_empty(), "{saltenv:?}");
    }
    assert!(files(&roots, "../").is_empty());
}

#[test]
fn listings_join_the_roots() {
    let (_scratch, roots) = tree();
    assert_eq!(files(&roots, ""), ["a", "c.swp", "d/b", "inner", "outer", "x?y"]);
    assert_eq!(files(&roots, "/d/"), ["d/b"]);
    assert_eq!(files(&roots, "d/b"), ["d/b"]);
    assert_eq!(roots.list(Listing::Dirs, "base", "").unwrap(), ["d", "empty"]);
    assert_eq!(roots.list(Listing::EmptyDirs, "base", "").unwrap(), ["empty"]);
    assert_eq!(roots.symlinks("base", "").unwrap(), map! { "inner" => "d/b" });
}

#[test]
fn a_link_leads_out_only_when_links_are_followed() {
    let (_scratch, mut roots) = tree();
    assert_eq!(content(&roots, "base", "outer").as_deref(), Some("secret"));
    roots.follow_symlinks = false;
    assert_eq!(content(&roots, "base", "inner").as_deref(), Some("one/d/b"));
    assert!(roots.find("base", "outer").is_none());
    assert!(roots.find("base", "outer?index=0").is_none());
    assert_eq!(roots.symlinks("base", "").unwrap().len(), 2);
}

#[test]
fn a_loop_of_links_is_listed_once() {
    let (scratch, roots) = tree();
    symlink(".", scratch.path().join("one/d/here")).unwrap();
    symlink("..", scratch.path().join("one/d/up")).unwrap();
    assert_eq!(roots.list(Listing::Dirs, "base", "d").unwrap(), ["d", "d/here", "d/up"]);
}

#[test]
fn ignored_files_are_neither_listed_nor_served() {
    let (_scratch, mut roots) = tree();
    roots.ignore_globs = vec![Glob::new("*.swp")];
    roots.ignore_regexes = vec![python_regex("/b$").unwrap()];
    roots.ignore_symlinks = true;
    assert_eq!(files(&roots, ""), ["a", "x?y"]);
    assert!(roots.find("base", "c.swp").is_none() && roots.find("base", "d/./b/").is_none());
}

#[test]
fn a_file_is_read_in_chunks_at_any_offset() {
    let (_scratch, roots) = tree();
    let read = |offset| roots.find("base", "a").unwrap().read(offset, 3).unwrap().data;
    assert_eq!([0, 3, 5, u64::MAX].map(read), [&b"one"[..], b"/a", b"", b""]);
    assert!(roots.find("base", "absent").is_none());
}
