//! Where a git repository is, and how to be let in.

use std::fmt;
use std::path::PathBuf;

use percent_encoding::percent_decode_str;
use saltire_value::Value;

use crate::reader::Reader;

const SCHEMES: [&str; 6] = ["file", "git", "git+ssh", "http", "https", "ssh"];

/// Text that no log or error shows.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Secret(String);

impl Secret {
    pub fn expose(&self) -> &str {
        &self.0
    }

    /// Git reads credentials a line at a time.
    fn new(text: String) -> Option<Self> {
        (!text.contains(['\n', '\r', '\0'])).then_some(Self(text))
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(Value::MASK)
    }
}

impl Reader for Secret {
    type Output = Self;

    fn kind() -> String {
        "one line of text".into()
    }

    fn read(value: &Value) -> Result<Self, String> {
        let secret = String::read(value).ok().and_then(Self::new);
        secret.ok_or_else(|| format!("expected {}", Self::kind()))
    }
}

#[derive(Clone, Debug, Default)]
pub struct Address {
    /// It has no password, and so is safe to show.
    pub url: String,
    /// For HTTP: a user, which may be a token, and a password.
    pub login: Option<(Secret, Secret)>,
    pub verifies_tls: bool,
    pub proxy: Option<Secret>,
    /// For SSH.
    pub key: Option<PathBuf>,
    pub passphrase: Option<Secret>,
}

impl Address {
    /// Takes the credentials out of `written`. No error quotes them.
    pub(super) fn new(written: &str) -> Result<Self, String> {
        let plain = Self { url: written.to_owned(), ..Self::default() };
        let Some((scheme, rest)) = written.split_once("://") else {
            let host = written.split_once(':').map(|(host, _)| host);
            let is_ssh =
                host.is_some_and(|host| !host.starts_with('-') && !host.contains([' ', '/']));
            if written.starts_with('/') || is_ssh && !written.contains("::") {
                return Ok(plain);
            }
            return Err("a git remote must be a URL, user@host:path or an absolute path".into());
        };
        if !SCHEMES.contains(&scheme) {
            return Err(format!("a git remote's scheme must be one of {}", SCHEMES.join(", ")));
        }
        let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        let Some((credentials, host)) = authority.rsplit_once('@') else {
            // What follows the colon is no port, so it is a password that a slash has cut short.
            let port = authority.rsplit_once(':').filter(|_| !authority.ends_with(']'));
            if path.contains('@') && port.is_some_and(|(_, port)| port.parse::<u16>().is_err()) {
                return Err("a slash in a URL's password must be written as %2F".into());
            }
            return Ok(plain);
        };
        if !scheme.starts_with("http") {
            let refusal = "only an HTTP or HTTPS remote can have a password in its URL";
            return if credentials.contains(':') { Err(refusal.into()) } else { Ok(plain) };
        }
        let (user, password) = credentials.split_once(':').unwrap_or((credentials, ""));
        let decode = |text| Secret::new(percent_decode_str(text).decode_utf8().ok()?.into_owned());
        let login = decode(user).zip(decode(password));
        let login = Some(login.ok_or("the credentials in a URL must be one line of UTF-8")?);
        Ok(Self { url: format!("{scheme}://{host}{path}"), login, ..plain })
    }

    /// Applies the options `user` and `password`, unless the URL had a password of its own.
    pub(super) fn log_in(
        &mut self,
        user: Option<Secret>,
        password: Option<Secret>,
        may_be_plain_text: bool,
    ) -> Result<(), &'static str> {
        let in_url = self.login.clone();
        if self.origin().is_none() || in_url.as_ref().is_some_and(|(_, it)| !it.0.is_empty()) {
            return Ok(());
        }
        let has_user = user.is_some();
        match (in_url.map(|(user, _)| user).or(user), password) {
            (_, None) if !has_user => Ok(()),
            (Some(_), Some(_)) if self.url.starts_with("http:") && !may_be_plain_text => {
                Err("the password would be sent in the clear; use https, or set insecure_auth")
            }
            (Some(user), Some(password)) => {
                self.login = Some((user, password));
                Ok(())
            }
            _ => Err("user and password must be given together"),
        }
    }

    /// The scheme, host and port of an HTTP or HTTPS remote.
    pub fn origin(&self) -> Option<&str> {
        let (scheme, rest) = self.url.split_once("://").filter(|(it, _)| it.starts_with("http"))?;
        Some(&self.url[..scheme.len() + "://".len() + rest.find('/').unwrap_or(rest.len())])
    }
}
