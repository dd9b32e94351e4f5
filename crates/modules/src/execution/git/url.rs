//! Names and passwords in the URLs of remotes.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::{Error, Result};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'_').remove(b'.').remove(b'-').remove(b'~');

/// `url` with the credentials in it, which is how Salt has git store it.
pub(super) fn with_login(url: &str, user: Option<&str>, password: Option<&str>) -> Result<String> {
    if user.is_none() && password.is_none() {
        return Ok(url.to_owned());
    }
    let secure = url.split_once("://").filter(|(scheme, _)| scheme.eq_ignore_ascii_case("https"));
    let (_, rest) = secure
        .ok_or_else(|| Error::Invocation("Basic Auth only supported for HTTPS".to_owned()))?;
    let parts = [Some(user.unwrap_or_default()), password].into_iter().flatten();
    let parts: Vec<_> = parts.map(|part| utf8_percent_encode(part, RESERVED).to_string()).collect();
    Ok(format!("https://{}@{rest}", parts.join(":")))
}

/// `text` without the credentials of the web addresses in it.
pub(crate) fn redact(text: &str) -> String {
    let hide = |word: &str| {
        let lower = word.to_ascii_lowercase();
        let start = ["https://", "http://"].iter().find_map(|it| Some(lower.find(it)? + it.len()));
        match start.zip(word.rfind('@')).filter(|(start, end)| start <= end) {
            Some((start, end)) => format!("{}<redacted>{}", &word[..start], &word[end..]),
            None => word.to_owned(),
        }
    };
    text.split_inclusive(char::is_whitespace).map(hide).collect()
}
