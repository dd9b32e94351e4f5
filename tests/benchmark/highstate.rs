//! A whole fleet's highstate, all at once, with a pillar that is a template.

use std::fs;

use saltire_protocol::delivery::Dialect;
use saltire_value::Value;

use crate::figures::{Figure, heading, row};
use crate::side_by_side::usual_master;
use crate::support::{Fleet, Implementation};
use crate::swarm::Swarm;
use crate::usage;

const MINIONS: usize = 900;
const FILES: usize = 20;

const PILLAR: &str = "\
secret: {{ grains.id | reverse }}
accounts:
{% for number in range(50) %}
  user{{ number }}: {uid: {{ 2000 + number }}, home: /home/{{ grains.id }}/{{ number }}}
{% endfor %}";

const TEMPLATE: &str = "{{ pillar.secret }} {{ pillar.accounts | length }}\n";

pub fn run() {
    let fleet = Fleet::new();
    let mut master = usual_master(&fleet, Implementation::Saltire, "");
    let out = fleet.path().join("out");
    let state = |number| {
        format!(
            "{}/{{{{ grains.id }}}}/{number}:\n  file.managed: \
             [source: 'salt://{number}.jinja', template: jinja, makedirs: true]\n",
            out.display()
        )
    };
    master.write("srv/salt/site.sls", (0..FILES).map(state).collect::<String>());
    (0..FILES).for_each(|number| master.write(&format!("srv/salt/{number}.jinja"), TEMPLATE));
    master.write("srv/pillar/site.sls", PILLAR);
    for top in ["srv/salt/top.sls", "srv/pillar/top.sls"] {
        master.write(top, "base: {'*': [site]}");
    }
    let mut swarm = Swarm::new(&fleet, &master, MINIONS, Dialect::Native);
    master.start();
    swarm.link();
    swarm.wait_until_linked();

    let title = format!("{MINIONS} highstates of {FILES} files at once");
    heading(&title, &["Run", "Time", "Master's CPU", "Swarm's CPU"]);
    for (label, changes) in [("First", true), ("No change", false)] {
        let pid = master.pid();
        let before = [usage::cpu(pid), swarm.cpu()];
        let (time, output) = master.command("salt").args(["--out=json", "*", "state.apply"]).time();
        let spent = [usage::cpu(pid) - before[0], swarm.cpu() - before[1]].map(Figure::Time);
        // The command fails if any minion times out.
        let results = crate::swarm::results(&output.success());
        assert_eq!(results.len(), MINIONS);
        for (id, states) in &results {
            let (id, states) = (id.as_str().unwrap(), states.as_map().unwrap());
            let has = |state: &Value, part| state.get(part).is_some_and(Value::is_truthy);
            let sound =
                states.values().filter(|it| has(it, "result") && has(it, "changes") == changes);
            assert_eq!(sound.count(), FILES, "{id}: {states:?}");
            let expected = format!("{} 50\n", id.chars().rev().collect::<String>());
            assert_eq!(fs::read_to_string(out.join(id).join("0")).unwrap(), expected);
        }
        row(&[&label, &Figure::Time(time), &spent[0], &spent[1]]);
    }
}
