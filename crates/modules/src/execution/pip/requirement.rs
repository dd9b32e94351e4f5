//! What a requirement asks for, as far as that shows without fetching anything.

use super::version::Specifier;
use super::{Packages, normalize};
use crate::Result;
use crate::error::fail;

const ARCHIVES: [&str; 6] = [".tar.gz", ".tar.bz2", ".tar.xz", ".tar", ".tgz", ".zip"];

#[derive(Debug)]
pub(crate) struct Requirement {
    /// As it was written.
    pub(crate) text: String,
    /// `None` for an address or a path that does not give the project's name.
    pub(crate) name: Option<String>,
    specifiers: Vec<Specifier>,
    /// Whether it is for some hosts only, which pip alone can decide.
    pub(crate) has_marker: bool,
}

fn split_name(text: &str) -> (&str, &str) {
    let is_in_name =
        |character: char| character.is_ascii_alphanumeric() || "-_.".contains(character);
    text.split_at(text.find(|character| !is_in_name(character)).unwrap_or(text.len()))
}

impl Requirement {
    pub(crate) fn parse(text: &str) -> Result<Self> {
        let (wish, marker) = text.split_once(';').unzip();
        let wish = wish.unwrap_or(text).trim();
        let Some((name, specifiers)) = Self::of_project(wish).or_else(|| Self::of_place(wish))
        else {
            return fail(if text.contains('=') && !text.contains("==") {
                format!(
                    "Invalid version specification in package {text}. '=' is not supported, use \
                     '==' instead."
                )
            } else {
                format!("'{text}' is not a valid requirement")
            });
        };
        let (text, name) = (text.to_owned(), name.map(normalize));
        Ok(Self { text, name, specifiers, has_marker: marker.is_some() })
    }

    /// `name[extras] specifiers`, or `name @ address`.
    fn of_project(wish: &str) -> Option<(Option<&str>, Vec<Specifier>)> {
        let (name, rest) = split_name(wish);
        let is_file = ARCHIVES.iter().chain(&[".whl"]).any(|end| name.ends_with(end));
        if is_file || !name.starts_with(|first: char| first.is_ascii_alphanumeric()) {
            return None;
        }
        let rest = match rest.trim_start().strip_prefix('[') {
            Some(extras) => extras.split_once(']')?.1.trim(),
            None => rest.trim(),
        };
        let versions = if rest.starts_with('@') { "" } else { rest.trim_matches(['(', ')']) };
        let specifiers = versions.split_terminator(',').map(Specifier::parse);
        Some((Some(name), specifiers.collect::<Option<_>>()?))
    }

    /// An address or a path. A wheel's name has the project and its version; `#egg=` the project.
    fn of_place(wish: &str) -> Option<(Option<&str>, Vec<Specifier>)> {
        let (place, fragment) = wish.split_once('#').unwrap_or((wish, ""));
        let file = place.rsplit('/').next()?;
        if wish.starts_with('-') {
            None
        } else if let Some(wheel) = file.strip_suffix(".whl") {
            let mut parts = wheel.split('-');
            let (name, version) = (parts.next()?, parts.next()?.replace("%2B", "+"));
            Some((Some(name), vec![Specifier::parse(&format!("=={version}"))?]))
        } else if let Some(egg) = fragment.split('&').find_map(|part| part.strip_prefix("egg=")) {
            Self::of_project(egg)
        } else {
            let is_archive = ARCHIVES.iter().any(|end| file.ends_with(end));
            (place.contains('/') || place.starts_with('.') || is_archive)
                .then(|| (None, Vec::new()))
        }
    }

    pub(crate) fn admits(&self, version: &str) -> bool {
        self.specifiers.iter().all(|specifier| specifier.admits(version))
    }

    pub(crate) fn names_prerelease(&self) -> bool {
        self.specifiers.iter().any(Specifier::names_prerelease)
    }

    /// The version that is installed, if it will do.
    pub(crate) fn met_by<'a>(&self, packages: &'a Packages) -> Option<&'a str> {
        packages.get(self.name.as_ref()?).map(String::as_str).filter(|it| self.admits(it))
    }
}

#[cfg(test)]
mod tests {
    use super::super::version::Version;
    use super::*;

    #[test]
    fn versions_have_pythons_order() {
        let rising = "0.9 1.0.dev1 1.0a1.dev2 1.0a1 1.0a1.post1 1.0b2 1.0rc1 1.0 1.0+abc 1.0+5 \
            1.0.post1.dev1 1.0.post1 1.0.1 1.2 1.10 1!0.1";
        let versions: Vec<_> =
            rising.split_whitespace().map(|it| Version::parse(it).unwrap()).collect();
        assert!(versions.is_sorted_by(|one, next| one < next), "{versions:?}");
        assert_eq!(Version::parse("v1.0.0-RC.1"), Version::parse("1rc1"));
    }

    #[test]
    fn a_requirement_admits_what_pip_would() {
        for (text, admitted, refused) in [
            ("a >= 1.2, < 2", "1.2 1.10", "1.1 2.0 2.0rc1"),
            ("a[extra]==1.0", "1 1.0.0 1.0+local", "1.0.1 1.0.post1"),
            ("a==1.0.*", "1 1.0.9", "1.1"),
            ("a!=1.*", "2.0", "1.5"),
            ("a~=1.4.0", "1.4 1.4.7", "1.5 1.3"),
            ("a~=1.4", "1.9", "2.0"),
            ("a (>1.0); os_name == 'posix'", "1.0.1", "1.0 1.0.post1"),
            ("a===odd", "odd", "1.0"),
            ("/wheels/a-1.5-py3-none-any.whl", "1.5", "1.6"),
        ] {
            let requirement = Requirement::parse(text).unwrap();
            assert_eq!(requirement.name.as_deref(), Some("a"), "{text}");
            assert!(admitted.split(' ').all(|version| requirement.admits(version)), "{text}");
            assert!(!refused.split(' ').any(|version| requirement.admits(version)), "{text}");
        }
    }

    #[test]
    fn an_address_may_name_its_project() {
        for (text, name) in [
            ("git+ssh://git@localhost/a.git@v1#egg=My_Tool&subdirectory=b", Some("my-tool")),
            ("My.Tool @ file:///src/tool", Some("my-tool")),
            ("git+ssh://git@localhost/a.git", None),
            ("tool-1.0.tar.gz", None),
            (".", None),
        ] {
            assert_eq!(Requirement::parse(text).unwrap().name.as_deref(), name, "{text}");
        }
        for text in ["", "a b", "a=1", "a>=x", "--target=/opt", "a[b"] {
            assert!(Requirement::parse(text).is_err(), "{text}");
        }
    }
}
