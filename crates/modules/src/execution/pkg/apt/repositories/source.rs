//! One of apt's sources, and the two ways of writing it.

use std::collections::BTreeSet;

use indexmap::IndexMap;

pub(super) const ARCH: &str = "arch";
pub(super) const SIGNED_BY: &str = "signed-by";
pub(super) const TRUSTED: &str = "trusted";

const TYPES: [&str; 4] = ["deb", "deb-src", "rpm", "rpm-src"];

/// The options whose fields in a stanza have other names, and lists with spaces for commas.
const LIST_FIELDS: [(&str, &str); 3] =
    [(ARCH, "Architectures"), ("lang", "Languages"), ("target", "Targets")];

/// A line has one type, URI and suite. A deb822 stanza may have several of each.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Source {
    pub(super) enabled: bool,
    pub(super) types: Vec<String>,
    pub(super) uris: Vec<String>,
    pub(super) suites: Vec<String>,
    pub(super) comps: Vec<String>,
    /// As a line has them in its brackets.
    pub(super) options: IndexMap<String, String>,
    pub(super) comment: String,
}

fn words(text: &str) -> Vec<String> {
    text.split_whitespace().map(str::to_owned).collect()
}

pub(super) fn set(items: &[String]) -> BTreeSet<&str> {
    items.iter().map(String::as_str).collect()
}

pub(super) fn is_yes(word: &str) -> bool {
    ["yes", "true", "with", "on", "enable", "1"].iter().any(|it| it.eq_ignore_ascii_case(word))
}

impl Source {
    /// A line that is commented out is a source that is not enabled.
    pub(super) fn from_line(line: &str) -> Option<Self> {
        let uncommented = line.trim().strip_prefix('#');
        let line = uncommented.unwrap_or(line);
        let (line, comment) = line.split_once('#').unwrap_or((line, ""));
        let (kind, rest) = line.trim().split_once(char::is_whitespace)?;
        let rest = rest.trim_start();
        let (options, rest) =
            rest.strip_prefix('[').map_or(Some(("", rest)), |it| it.split_once(']'))?;
        // The name of a disc has spaces in it.
        let disc = rest.trim_start().starts_with("cdrom:").then(|| rest.find("]/")).flatten();
        let (uri, rest) = match disc {
            Some(end) => rest.split_at(end + "]/".len()),
            None => rest.trim_start().split_once(char::is_whitespace)?,
        };
        let mut comps = words(rest);
        let is_source = TYPES.contains(&kind) && uri.contains(':') && !comps.is_empty();
        let options = options.split_whitespace().filter_map(|option| option.split_once('='));
        is_source.then(|| Self {
            enabled: uncommented.is_none(),
            types: vec![kind.to_owned()],
            uris: vec![uri.trim().to_owned()],
            suites: vec![comps.remove(0)],
            comps,
            options: options.map(|(name, value)| (name.to_owned(), value.to_owned())).collect(),
            comment: comment.trim_end().to_owned(),
        })
    }

    /// For each type, URI and suite, a source that a line can express.
    pub(super) fn singles(&self) -> Vec<Self> {
        let mut singles = Vec::new();
        for uri in &self.uris {
            for suite in &self.suites {
                singles.extend(self.types.iter().map(|kind| Self {
                    types: vec![kind.clone()],
                    uris: vec![uri.clone()],
                    suites: vec![suite.clone()],
                    ..self.clone()
                }));
            }
        }
        singles
    }

    pub(super) fn to_line(&self) -> String {
        let options: Vec<_> =
            self.options.iter().map(|(name, it)| format!("{name}={it}")).collect();
        let mut words = Vec::from_iter((!self.enabled).then(|| "#".to_owned()));
        words.extend(self.types.iter().cloned());
        words.extend((!options.is_empty()).then(|| format!("[{}]", options.join(" "))));
        words.extend([&self.uris[..], &self.suites, &self.comps].concat());
        words.extend((!self.comment.is_empty()).then(|| format!("#{}", self.comment)));
        words.join(" ")
    }

    pub(super) fn option(&self, name: &str) -> &str {
        self.options.get(name).map_or("", String::as_str)
    }

    pub(super) fn architectures(&self) -> Vec<String> {
        words(&self.option(ARCH).replace(',', " "))
    }

    /// Whether it has the type, the URI and the suite of `line`.
    pub(super) fn covers(&self, line: &Self) -> bool {
        let is_ours = |uri: &String| {
            self.uris.iter().any(|own| own.trim_end_matches('/') == uri.trim_end_matches('/'))
        };
        line.types.iter().any(|kind| self.types.contains(kind))
            && line.uris.iter().any(is_ours)
            && line.suites.iter().any(|suite| self.suites.contains(suite))
    }

    /// Whether `line` names it: by one of its components, or by giving none.
    pub(super) fn answers_to(&self, line: &Self) -> bool {
        self.covers(line)
            && (line.comps.is_empty() || !set(&self.comps).is_disjoint(&set(&line.comps)))
    }

    pub(super) fn has_architectures_of(&self, other: &Self) -> bool {
        set(&self.architectures()) == set(&other.architectures())
    }

    /// Whether they differ at most in the order of things.
    pub(super) fn is_equivalent(&self, other: &Self) -> bool {
        let canonical = |source: &Self| {
            let (mut source, mut architectures) = (source.clone(), source.architectures());
            source.comps.sort();
            architectures.sort();
            source.options.insert(ARCH.to_owned(), architectures.join(","));
            source.comment = source.comment.trim().to_owned();
            source
        };
        canonical(self) == canonical(other)
    }

    pub(super) fn from_stanza(stanza: &str) -> Option<Self> {
        let mut source = Self { enabled: true, ..Self::default() };
        let header = stanza.lines().map_while(|line| line.strip_prefix('#'));
        source.comment = header.collect::<Vec<_>>().join("\n");
        for (name, value) in parts(stanza).iter().filter_map(|part| field(part)) {
            let listed = LIST_FIELDS.iter().find(|(_, field)| field.eq_ignore_ascii_case(name));
            match (name.to_lowercase().as_str(), listed) {
                ("types", _) => source.types = words(&value),
                ("uris", _) => source.uris = words(&value),
                ("suites", _) => source.suites = words(&value),
                ("components", _) => source.comps = words(&value),
                ("enabled", _) => source.enabled = is_yes(&value),
                (_, Some((option, _))) => {
                    source.options.insert((*option).to_owned(), words(&value).join(","));
                }
                (option, None) => _ = source.options.insert(option.to_owned(), value),
            }
        }
        (!source.types.is_empty()).then_some(source)
    }

    /// An empty value stands for a field that is left out.
    fn fields(&self) -> IndexMap<String, String> {
        let lists = [
            ("Types", &self.types),
            ("URIs", &self.uris),
            ("Suites", &self.suites),
            ("Components", &self.comps),
        ];
        let mut fields =
            IndexMap::from(lists.map(|(name, list)| (name.to_owned(), list.join(" "))));
        fields.extend(["Trusted", "Enabled", "Signed-By"].map(|it| (it.to_owned(), String::new())));
        if !self.enabled {
            fields.insert("Enabled".to_owned(), "no".to_owned());
        }
        for (option, value) in &self.options {
            match LIST_FIELDS.iter().find(|(name, _)| name == option) {
                Some((_, field)) => fields.insert((*field).to_owned(), value.replace(',', " ")),
                None => fields.insert(capitalized(option), value.clone()),
            };
        }
        fields
    }

    /// `stanza`, with only those of its lines changed that have to be.
    pub(super) fn to_stanza(&self, stanza: &str) -> String {
        let old = Self::from_stanza(stanza).unwrap_or_default();
        let (before, after) = (old.fields(), self.fields());
        let mut parts = parts(stanza);
        if old.comment != self.comment {
            let header = parts.iter().take_while(|part| part.starts_with('#')).count();
            parts.splice(..header, self.comment.lines().map(|line| format!("#{line}\n")));
        }
        let dropped = before.keys().filter(|name| !after.contains_key(*name));
        let changed =
            after.iter().filter(|(name, it)| stanza.is_empty() || before.get(*name) != Some(it));
        for (name, value) in
            changed.map(|(name, it)| (name, &**it)).chain(dropped.map(|name| (name, "")))
        {
            let line = if value.is_empty() { String::new() } else { format!("{name}: {value}\n") };
            let is_it =
                |part: &&mut String| field(part).is_some_and(|it| it.0.eq_ignore_ascii_case(name));
            match parts.iter_mut().find(is_it) {
                Some(part) => *part = line,
                None => parts.push(line),
            }
        }
        parts.concat()
    }
}

/// A stanza's comments and fields, each with the lines that continue it.
fn parts(stanza: &str) -> Vec<String> {
    let mut parts: Vec<String> = Vec::new();
    for line in stanza.lines() {
        match parts.iter().rposition(|part| !part.starts_with('#')) {
            Some(field) if line.starts_with([' ', '\t']) => parts[field] += &format!("{line}\n"),
            _ => parts.push(format!("{line}\n")),
        }
    }
    parts
}

fn field(part: &str) -> Option<(&str, String)> {
    let (name, value) = part.split_once(':').filter(|_| !part.starts_with('#'))?;
    Some((name, value.trim().to_owned()))
}

/// `signed-by` becomes `Signed-By`.
fn capitalized(option: &str) -> String {
    let word = |word: &str| {
        let mut letters = word.chars();
        letters.next().map(|first| first.to_ascii_uppercase()).into_iter().chain(letters).collect()
    };
    option.split('-').map(word).collect::<Vec<String>>().join("-")
}
