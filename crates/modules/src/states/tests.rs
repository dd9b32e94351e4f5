use saltire_value::{Value, list};

use crate::testing::Minion;

fn single(minion: &Minion, arg: Value, key: &str) -> Value {
    let results = minion.run("state.single", arg).value;
    results.as_map().unwrap().values().next().unwrap().get(key).unwrap().clone()
}

#[test]
fn a_stateful_script_that_is_missing_says_so() {
    let comment =
        single(&Minion::new(""), list!["cmd.script", "salt://absent", "stateful=True"], "comment");
    assert_eq!(comment, "Unable to cache script salt://absent from saltenv 'base'".into());
}

#[test]
fn a_dry_run_refuses_what_a_real_one_would() {
    let comment =
        single(&Minion::new(""), list!["cmd.run", "id", "root=/mnt", "test=True"], "comment");
    assert_eq!(comment, "Saltire does not support the argument 'root'".into());
}

#[test]
fn module_run_keeps_the_changes_made_before_an_error() {
    let minion = Minion::new("");
    minion.write(
        "roots/calls.sls",
        "a: {module.run: [test.ping: [], test.exception: [], test.echo: [late]]}",
    );
    let results = minion.run("state.apply", list!["calls"]).value;
    let result = results.as_map().unwrap().values().next().unwrap();
    assert_eq!(result.get("result"), Some(&false.into()));
    assert_eq!(result.get("changes"), Some(&saltire_value::map! { "test.ping" => true }.into()));
}

#[test]
fn check_pillar_knows_numbers_and_flags() {
    let minion = Minion::with_pillar("", "{port: 80, enabled: true}");
    let arg = list!["test.check_pillar", "check", "integer=port", "boolean=enabled"];
    assert_eq!(single(&minion, arg, "result"), true.into());
}
