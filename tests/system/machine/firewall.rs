use super::{assert_starts, on_a_machine};
use crate::support::assert_has;

const RULE: &str = "chain: FORWARD, source: 10.0.0.1, jump: DROP";

#[test]
fn rules_are_saved_only_by_a_real_run_that_could_list_them() {
    on_a_machine(|machine| {
        let saved = format!("{RULE}, save: true");
        machine.state("iptables.append", RULE);
        assert_has(&machine.dry("iptables.append", &saved), "The rules need to be saved");
        machine.sh("test ! -e /etc/iptables");
        machine.settles("iptables.append", &saved);

        let before = machine.sh("ln -sf /bin/false /usr/sbin/iptables-save; cat /etc/iptables/*");
        let outcome = machine.state("iptables.append", "chain: FORWARD, jump: DROP, save: true");
        assert_starts(&outcome, "False: Set iptables rule");
        assert_has(&outcome, r#"{"locale": "one"}"#);
        assert_eq!(machine.sh("cat /etc/iptables/*"), before);
    });
}

#[test]
fn no_rule_is_removed_but_the_one_that_is_named() {
    on_a_machine(|machine| {
        machine.sh("iptables -N web; iptables -A web -j DROP; iptables -A FORWARD -j web");
        let before = machine.sh("iptables -S");
        machine.settles("iptables.append", RULE);
        machine.settles("iptables.delete", &format!("{RULE}, position: 1"));
        assert_has(&machine.state("iptables.chain_absent", "name: web"), "it is in use");
        assert_has(&machine.state("iptables.chain_absent", "name: FORWARD"), "it is in use");
        assert_eq!(machine.sh("iptables -S"), before);
    });
}

#[test]
fn a_rule_that_cannot_be_set_or_checked_is_a_failure() {
    on_a_machine(|machine| {
        let rules = format!("rules: [{{name: a, chain: absent, jump: DROP}}, {{name: b, {RULE}}}]");
        let outcome = machine.state("iptables.append", &rules);
        assert_starts(&outcome, "False: Failed to set iptables rule for a.");
        assert_has(&outcome, r#"{"locale": ["b"]}"#);
        assert_has(
            &machine.state("iptables.append", &format!("{RULE}, family: 6")),
            "'family' must be",
        );
        machine.sh("! salt-call iptables.append filter FORWARD");

        machine.sh(
            "cd /usr/sbin; rm iptables; printf '#!/bin/sh\nexit 4' > iptables; chmod +x iptables",
        );
        assert_starts(&machine.state("iptables.delete", RULE), "False: ");
    });
}

#[test]
fn a_rules_comment_is_one_word_whatever_its_quotes() {
    on_a_machine(|machine| {
        machine.settles("iptables.append", &format!("{RULE}, comment: 'a\" -p \"udp'"));
        let rule = r#"-A FORWARD -s 10.0.0.1/32 -m comment --comment "a\" -p \"udp" -j DROP"#;
        assert_has(&machine.sh("iptables -S"), rule);
    });
}
