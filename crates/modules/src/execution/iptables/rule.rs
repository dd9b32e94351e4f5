//! From a state's keywords to the words of a rule.

use saltire_state::is_global_argument;
use saltire_value::{Map, Value, python};

use crate::function::one_or_many;
use crate::{Error, Result};

/// The target and its options, which `iptables` takes only after the matches. Salt writes them in
/// this order.
const TARGET_OPTIONS: &str = "
    j jump add-set and-mark and-tos checksum-fill clamp-mss-to-pmtu clustermac ctevents ctmask
    del-set ecn-tcp-remove exist expevents gateway hash-init hashmode helper label local-node
    log-ip-options log-level log-prefix log-tcp-options log-tcp-sequence log-uid map-set mask mss
    new nfmask nflog-group nflog-prefix nflog-range nflog-threshold nodst notrack on-ip on-port
    or-mark or-tos persistent queue-balance queue-bypass queue-num random random-fully
    rateest-ewmalog rateest-interval rateest-name reject-with restore restore-mark sack-perm
    save-mark selctx set-class set-dscp set-dscp-class set-mark set-mss set-tos set-xmark
    strip-options timeout timestamp to to-destination to-ports to-source total-nodes tproxy-mark
    ttl-dec ttl-inc ttl-set type ulog-cprange ulog-nlgroup ulog-prefix ulog-qthreshold wscale
    xor-mark xor-tos zone zone-orig zone-reply dst-pfx hl-dec hl-inc hl-set hmark-dport-mask
    hmark-dst-prefix hmark-mod hmark-offset hmark-proto-mask hmark-rnd hmark-spi-mask
    hmark-sport-mask hmark-src-prefix hmark-tuple led-always-blink led-delay led-trigger-id
    queue-cpu-fanout src-pfx to-port addr and-mask delude honeypot or-mask prefix reset reuse
    set-mac shift static tarpit tname ttl";

/// The matches whose `--name` is given as `name_`, since a state has a `name` of its own.
const NAMED_MATCHES: [&str; 3] = ["pknock", "quota2", "recent"];

/// Splits `! lo` or `not lo` into what goes before the option, and its value.
fn negation(value: &Value) -> (&'static str, String) {
    let text = if value.is_null() { String::new() } else { python::str(value) };
    match text.strip_prefix('!').or_else(|| text.strip_prefix("not")) {
        Some(rest) => ("! ", rest.trim_start().to_owned()),
        None => ("", text),
    }
}

/// As one word, even if it has quotes of its own.
fn quoted(text: &str) -> String {
    let plain = format!("\"{text}\"");
    if shlex::split(&plain).is_some_and(|words| words.len() == 1) {
        return plain;
    }
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}

struct Builder {
    /// Those that are yet to be written.
    keywords: Map,
    parts: Vec<String>,
}

impl Builder {
    fn option(&mut self, keyword: &str, option: &str) {
        if let Some((not, value)) = self.keywords.remove(keyword).as_ref().map(negation) {
            self.parts.push(format!("{not}{option} {value}"));
        }
    }

    /// Loads the match that a keyword needs, if it is given.
    fn load_for(&mut self, keyword: &str, name: &str) {
        let part = format!("-m {name}");
        if self.keywords.contains_key(keyword) && !self.parts.contains(&part) {
            self.parts.push(part);
        }
    }

    fn matches(&mut self) {
        let names: Vec<_> = match self.keywords.remove("match") {
            Some(Value::List(names)) => names.iter().map(python::str).collect(),
            Some(names) => python::str(&names).split(',').map(str::to_owned).collect(),
            None => Vec::new(),
        };
        for name in names {
            self.parts.push(format!("-m {name}"));
            if NAMED_MATCHES.contains(&name.trim()) {
                let given = self.keywords.remove("name_");
                self.parts.extend(given.map(|name| format!("--name {}", python::str(&name))));
            }
        }
        self.option("proto", "--proto");
        for set in self.keywords.remove("match-set").iter().flat_map(one_or_many) {
            let (not, set) = negation(set);
            self.parts.push(format!("-m set {not}--match-set {set}"));
        }
    }

    fn ports(&mut self, has_protocol: bool) -> Result<()> {
        self.option("dport", "--dport");
        self.option("sport", "--sport");
        for keyword in ["dports", "sports"] {
            self.load_for(keyword, "multiport");
            let Some(given) = self.keywords.remove(keyword) else { continue };
            if !has_protocol && !self.keywords.contains_key("p") {
                return Err(Error::Invocation("Error: protocol must be specified".to_owned()));
            }
            let (nots, ports): (Vec<_>, Vec<_>) = one_or_many(&given).iter().map(negation).unzip();
            let not = nots.into_iter().max().unwrap_or_default();
            self.parts.push(format!("{not}--{keyword} {}", ports.join(",")));
        }
        Ok(())
    }

    fn target(&mut self) -> Vec<String> {
        let part = |option| {
            let value = self.keywords.remove(option)?;
            Some(match python::str(&value) {
                text if value.is_null() || text.is_empty() => format!("--{option}"),
                text if text.contains(char::is_whitespace) => {
                    format!("--{option} {}", quoted(&text))
                }
                text => format!("--{option} {text}"),
            })
        };
        TARGET_OPTIONS.split_whitespace().filter_map(part).collect()
    }
}

/// The matches and the target that `keywords` describe. Any that it does not know is an option.
pub(crate) fn build(mut keywords: Map) -> Result<String> {
    keywords.retain(|key, _| {
        let key = python::str(key);
        !is_global_argument(&key) && !matches!(key.as_str(), "name" | "save")
    });
    let is_policy = keywords.get_str("match") == Some("policy");
    for (alias, keyword) in [("target", "jump"), ("proto", "protocol")] {
        if !(is_policy && alias == "proto")
            && let Some(value) = keywords.remove(alias)
        {
            keywords.insert(keyword, value);
        }
    }
    let has_protocol = keywords.contains_key("protocol");
    let mut rule = Builder { keywords, parts: Vec::new() };
    rule.option("if", "-i");
    rule.option("of", "-o");
    rule.option("protocol", "-p");
    rule.matches();
    rule.load_for("connstate", "state");
    rule.option("connstate", "--state");
    rule.ports(has_protocol)?;
    rule.load_for("comment", "comment");
    let comment = rule.keywords.remove("comment");
    rule.parts.extend(comment.map(|text| format!("--comment {}", quoted(&python::str(&text)))));
    if rule.keywords.get("set").is_some_and(Value::is_truthy) {
        rule.option("set", "--match-set");
    }
    let target = rule.target();
    for (key, value) in &rule.keywords {
        let (key, (not, value)) = (python::str(key), negation(value));
        let dashes = if key.len() == 1 { "-" } else { "--" };
        let gap = if value.is_empty() { "" } else { " " };
        rule.parts.push(format!("{not}{dashes}{key}{gap}{value}"));
    }
    Ok([rule.parts, target].concat().join(" "))
}
