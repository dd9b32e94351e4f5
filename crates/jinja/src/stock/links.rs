//! `urlize`.

use std::collections::BTreeSet;
use std::net::Ipv6Addr;

use saltire_value::python::is_space;

use super::is_word;
use crate::args::Optional;
use crate::limits::push_text;
use crate::{Args, Result, Session, Value};

/// What makes a name a link even without a scheme or `www.`.
const COMMON_DOMAINS: [&str; 8] = ["com", "net", "int", "edu", "gov", "org", "info", "mil"];

pub(super) fn filter(session: &Session, value: Value, args: Args) -> Result<Value> {
    let ([], [limit, nofollow, target, rel, schemes]) =
        args.bind("urlize", [], ["trim_url_limit", "nofollow", "target", "rel", "extra_schemes"])?;
    let text = |value: Option<Value>| value.given().map_or(Ok("".into()), |value| value.escaped());
    let (rel, target) = (text(rel)?, text(target)?);
    let mut relations = BTreeSet::from_iter(rel.split_whitespace().chain(["noopener"]));
    relations.extend(nofollow.flag_or(false)?.then_some("nofollow"));
    let mut attributes = format!(" rel=\"{}\"", Vec::from_iter(relations).join(" "));
    attributes.extend((!target.is_empty()).then(|| format!(" target=\"{target}\"")));
    let schemes = schemes.given().map_or(Ok(Vec::new()), |schemes| schemes.to_vec())?;
    if let Some(bad) = schemes.iter().find(|scheme| !scheme.as_str().is_some_and(is_scheme)) {
        fail!(Runtime, "{} is not a valid URI scheme prefix.", bad.repr()?);
    }
    let limit = usize::try_from(limit.given().index_or(i64::MAX)?).unwrap_or(0);
    let mut out = String::new();
    for piece in value.escaped()?.split_inclusive(is_space) {
        let (start, end) = without_punctuation(piece.trim_end_matches(is_space));
        let word = &piece[start..end];
        let has_scheme =
            |scheme: &str| word.strip_prefix(scheme).is_some_and(|rest| !rest.is_empty());
        let link = if is_web_address(word) {
            let scheme =
                if has_scheme("http://") || has_scheme("https://") { "" } else { "https://" };
            let shown = word
                .char_indices()
                .nth(limit)
                .map_or(word.into(), |(at, _)| format!("{}...", &word[..at]));
            format!("<a href=\"{scheme}{word}\"{attributes}>{shown}</a>")
        } else if let Some(address) = mail_address(word) {
            format!("<a href=\"mailto:{address}\">{address}</a>")
        } else if schemes.iter().filter_map(Value::as_str).any(has_scheme) {
            format!("<a href=\"{word}\"{attributes}>{word}</a>")
        } else {
            word.to_owned()
        };
        push_text(&mut out, &[&piece[..start], &link, &piece[end..]].concat())?;
    }
    Ok(session.rendered(out))
}

fn is_scheme(text: &str) -> bool {
    text.split_once(':').is_some_and(|(name, slashes)| {
        name.len() > 1
            && name.chars().all(|c| is_word(c) || ".+-".contains(c))
            && "//".starts_with(slashes)
    })
}

/// Where a word starts and ends without the marks around it, but with brackets that it opened.
fn without_punctuation(word: &str) -> (usize, usize) {
    let mut core = word;
    while let Some(rest) = ["(", "<", "&lt;"].iter().find_map(|mark| core.strip_prefix(mark)) {
        core = rest;
    }
    let start = word.len() - core.len();
    while let Some(rest) =
        [")", ">", ".", ",", "&gt;"].iter().find_map(|mark| core.strip_suffix(mark))
    {
        core = rest;
    }
    let mut end = start + core.len();
    for (open, close) in [("(", ")"), ("<", ">"), ("&lt;", "&gt;")] {
        let opened = word[start..end].matches(open).count();
        if opened > word[start..end].matches(close).count() {
            end += word[end..]
                .match_indices(close)
                .take(opened)
                .last()
                .map_or(0, |(at, _)| at + close.len());
        }
    }
    (start, end)
}

fn is_web_address(word: &str) -> bool {
    let word = word.to_lowercase();
    let after_scheme = word.strip_prefix("http://").or_else(|| word.strip_prefix("https://"));
    let authority = after_scheme.unwrap_or(&word).split(['/', '?', '#']).next().unwrap_or_default();
    let is_number = |text: &str, most| {
        (1..=most).contains(&text.len()) && text.bytes().all(|b| b.is_ascii_digit())
    };
    let host = authority
        .rsplit_once(':')
        .filter(|(_, port)| is_number(port, 5))
        .map_or(authority, |(host, _)| host);
    let labels = Vec::from_iter(host.split('.'));
    let Some((top, names)) = labels.split_last() else { return false };
    let are_names = |least| {
        names.iter().all(|name| {
            name.chars().count() >= least && name.chars().all(|c| is_word(c) || "%-".contains(c))
        })
    };
    let is_top = (2..=63).contains(&top.len()) && top.bytes().all(|b| b.is_ascii_lowercase())
        || top.strip_prefix("xn--").is_some_and(|rest| rest.len() > 1 && rest.chars().all(is_word));
    let is_address = labels.len() == 4 && labels.iter().all(|label| is_number(label, 3))
        || host
            .strip_prefix('[')
            .and_then(|h| h.strip_suffix(']'))
            .is_some_and(|h| h.parse::<Ipv6Addr>().is_ok());
    match after_scheme {
        Some(_) => is_address || is_top && are_names(1),
        None if host.starts_with("www.") => is_top && are_names(1),
        None => !names.is_empty() && COMMON_DOMAINS.contains(top) && are_names(2),
    }
}

fn mail_address(word: &str) -> Option<&str> {
    let is_bare = !word.starts_with("www.") && !word.starts_with('@') && !word.contains(':');
    let address = word.strip_prefix("mailto:").or(is_bare.then_some(word))?;
    let (user, host) = address.rsplit_once('@')?;
    let (name, top) = host.rsplit_once('.')?;
    let is_host = name.starts_with(is_word) && name.chars().all(|c| is_word(c) || ".-".contains(c));
    (!user.is_empty() && is_host && !top.is_empty() && top.chars().all(is_word)).then_some(address)
}
