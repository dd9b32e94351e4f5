//! Reading the path and the environment that a peer asked for.

/// A file that a peer asked for. Its path is relative and cannot climb.
pub(crate) struct Request<'a> {
    pub(crate) saltenv: &'a str,
    pub(crate) rel: String,
    /// Which of the environment's roots to look in, if not all.
    pub(crate) index: Option<usize>,
}

impl<'a> Request<'a> {
    /// A path may end in `?saltenv=..&index=..`, unless a `|` in front marks it as literal.
    pub(crate) fn parse(saltenv: &'a str, path: &'a str) -> Option<Self> {
        let (path, query) = if path.starts_with('|') {
            (path.trim_start_matches('|'), "")
        } else {
            path.split_once('?').unwrap_or((path, ""))
        };
        let parts: Vec<_> = path.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
        if path.starts_with('/') || parts.contains(&"..") {
            return None;
        }
        let mut request = Self { saltenv, rel: parts.join("/"), index: None };
        for pair in query.split('&').filter_map(|pair| pair.split_once('=')) {
            match pair {
                ("saltenv", saltenv) => request.saltenv = saltenv,
                ("index", index) => request.index = Some(index.parse().ok()?),
                _ => {}
            }
        }
        Some(request)
    }
}

/// Whether `name`, put under a folder, can only lead further down.
pub fn leads_down(name: &str) -> bool {
    name.split('/').all(|part| !matches!(part, "" | "." | ".."))
}
