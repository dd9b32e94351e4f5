//! The `file` backend of `external_auth`. The file is read for each check.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use saltire_config::{HashType, disk};
use saltire_modules::files::hash_of;
use saltire_protocol::crypto::{Secret, same_secret};
use saltire_value::{Map, from_value, map};
use serde::Deserialize;

use super::htpasswd;

/// The settings, under Salt's names. Fields are counted from 1.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PasswordFile {
    filename: PathBuf,
    filetype: Kind,
    hashtype: String,
    field_separator: String,
    username_field: NonZeroUsize,
    password_field: NonZeroUsize,
    realm: Option<String>,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Text,
    Htpasswd,
    Htdigest,
}

impl PasswordFile {
    pub(super) fn new(given: Map) -> Result<Self, String> {
        let mut settings = map! {
            "filetype" => "text",
            "hashtype" => "plaintext",
            "field_separator" => ":",
            "username_field" => 1,
            "password_field" => 2,
        };
        settings.extend(given);
        let this: Self = from_value(settings).map_err(|error| error.to_string())?;
        if this.filetype == Kind::Htdigest && this.realm.is_none() {
            return Err("`htdigest` needs a `^realm`".into());
        }
        this.digest("").map(|_| this)
    }

    pub(super) fn has(&self, user: &str) -> bool {
        self.entry_of(user).is_ok_and(|entry| entry.is_some())
    }

    pub(super) fn check(&self, user: &str, password: &Secret) -> Result<bool, String> {
        let (Some(stored), password) = (self.entry_of(user)?, password.expose()) else {
            return Ok(false);
        };
        let made = match (&self.filetype, &self.realm) {
            (Kind::Htpasswd, _) => return htpasswd::check(password, &stored),
            (Kind::Htdigest, Some(realm)) => digest("md5", &format!("{user}:{realm}:{password}"))?,
            _ => self.digest(password)?,
        };
        Ok(same_secret(made.as_bytes(), stored.as_bytes()))
    }

    fn digest(&self, password: &str) -> Result<String, String> {
        if self.hashtype == "plaintext" {
            Ok(password.into())
        } else {
            digest(&self.hashtype, password)
        }
    }

    /// An empty password is no entry.
    fn entry_of(&self, user: &str) -> Result<Option<String>, String> {
        let text = disk::read_text(&self.filename).map_err(|error| error.to_string())?;
        let text = text.ok_or_else(|| format!("{} does not exist", self.filename.display()))?;
        let (separator, places) = match self.filetype {
            Kind::Text => (
                &*self.field_separator,
                [self.username_field, self.password_field].map(|it| it.get() - 1),
            ),
            Kind::Htpasswd => (":", [0, 1]),
            Kind::Htdigest => (":", [0, 2]),
        };
        let mut lines = text.lines().filter(|line| !line.starts_with('#'));
        let entry = lines.find_map(|line| {
            let fields: Vec<_> = line.trim().split(separator).collect();
            let is_in_realm =
                self.filetype != Kind::Htdigest || fields.get(1).copied() == self.realm.as_deref();
            (is_in_realm && *fields.get(places[0])? == user).then_some(*fields.get(places[1])?)
        });
        Ok(entry.filter(|entry| !entry.is_empty()).map(str::to_owned))
    }
}

fn digest(hash_type: &str, text: &str) -> Result<String, String> {
    let hash_type: HashType = hash_type.parse().map_err(|why| format!("`^hashtype`: {why}"))?;
    hash_of(hash_type, text.as_bytes()).map(|hash| hash.hsum).map_err(|error| error.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_layout_takes_the_right_password_and_no_other() {
        let file = tempfile::NamedTempFile::new().unwrap();
        for (mut settings, content) in [
            (map! {}, "\u{feff}# staff\r\nbob:\r\nann:secret \r\n"),
            (
                map! { "field_separator" => "|", "username_field" => 3, "password_field" => 1 },
                "short\nsecret|x|ann",
            ),
            (map! { "hashtype" => "md5" }, "ann:5ebe2294ecd0e0f08eab7690d2a6ee69"),
            (map! { "filetype" => "htpasswd" }, "ann:{SHA}5en6G6MezRroT3XKqkdPOmY/BfQ="),
            (
                map! { "filetype" => "htdigest", "realm" => "salt" },
                "ann:other:0\nann:salt:775ff09ab91b80ee0745e402795ed280",
            ),
        ] {
            std::fs::write(&file, content).unwrap();
            settings.insert("filename", file.path().to_str());
            let passwords = PasswordFile::new(settings).unwrap();
            let takes = |user, password| passwords.check(user, &Secret::new(password)).unwrap();
            assert!(takes("ann", "secret"), "{content}");
            assert!(!takes("ann", "secre") && !takes("ann", "") && !takes("bob", ""), "{content}");
        }
    }
}
