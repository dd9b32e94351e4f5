//! The parts of a source's URL.

/// What kind of place a source names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin<'a> {
    Server,
    Web,
    /// With its path, which may be relative.
    Local(&'a str),
    /// With its scheme.
    Unsupported(&'a str),
}

impl<'a> Origin<'a> {
    pub(crate) fn of(url: &'a str) -> Self {
        let is_scheme = |scheme: &str| scheme.bytes().all(|byte| byte.is_ascii_alphanumeric());
        let Some((scheme, rest)) = url.split_once("://").filter(|(scheme, _)| is_scheme(scheme))
        else {
            return Self::Local(url);
        };
        match scheme.to_ascii_lowercase().as_str() {
            "salt" => Self::Server,
            "http" | "https" => Self::Web,
            "file" => Self::Local(rest),
            _ => Self::Unsupported(scheme),
        }
    }
}

pub(super) struct Url<'a> {
    pub(super) scheme: &'a str,
    /// `user:password`.
    pub(super) credentials: Option<&'a str>,
    /// With its port.
    pub(super) host: &'a str,
    pub(super) path: &'a str,
    pub(super) query: Option<&'a str>,
}

impl<'a> Url<'a> {
    pub(super) fn parse(url: &'a str) -> Self {
        let (scheme, rest) = url.split_once("://").unwrap_or(("", url));
        let (authority, rest) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
        let (credentials, host) = match authority.rsplit_once('@') {
            Some((credentials, host)) => (Some(credentials), host),
            None => (None, authority),
        };
        let (path, query) = rest.split_once('?').map_or((rest, None), |(path, q)| (path, Some(q)));
        Self { scheme, credentials, host, path, query }
    }

    pub(super) fn host_name(&self) -> &str {
        let without_port = self.host.rsplit_once(':').filter(|(_, port)| !port.contains(']'));
        without_port.map_or(self.host, |(name, _)| name).trim_matches(['[', ']'])
    }

    /// Its last part, as a file of hashes would name it.
    pub(super) fn file_name(&self) -> &str {
        let path = if self.path.is_empty() { self.host } else { self.path };
        path.rsplit('/').next().unwrap_or_default()
    }
}

/// `url` as it may be shown. All before its last `@` goes, since a password may hold a slash.
pub fn redact(url: &str) -> String {
    let may_hold_credentials = matches!(Origin::of(url), Origin::Web | Origin::Unsupported(_));
    match (url.split_once("://"), url.rsplit_once('@')) {
        (Some((scheme, _)), Some((_, rest))) if may_hold_credentials => {
            format!("{scheme}://<redacted>@{rest}")
        }
        _ => url.to_owned(),
    }
}
