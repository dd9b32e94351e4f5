//! The state tree that is timed: templated files, each from a source of its own.

use std::fs;
use std::time::Duration;

use saltire_value::Value;

use crate::support::{Invocation, Node};

pub struct Tree {
    pub name: String,
    files: usize,
}

impl Tree {
    /// Puts it in the file root of each of `servers`. It manages files beneath `minion`'s root.
    pub fn plant(servers: &[&Node], minion: &Node, files: usize) -> Self {
        let (name, root) = (format!("files{files}"), minion.root().display());
        let states = format!(
            "{{% for number in range({files}) %}}
{root}/{name}/{{{{ number }}}}.conf:
  file.managed:
    - source: salt://{name}/{{{{ number }}}}.jinja
    - template: jinja
    - mode: '0644'
    - makedirs: true
    - context: {{number: {{{{ number }}}}}}
{{% endfor %}}"
        );
        for server in servers {
            server.write(&format!("srv/salt/{name}/init.sls"), &states);
            for number in 0..files {
                let template = format!(
                    "host = {{{{ grains.id }}}}\nsum = {{{{ number + {number} }}}}\n\
                     {{% for port in [80, 443] %}}listen {{{{ port }}}}\n{{% endfor %}}"
                );
                server.write(&format!("srv/salt/{name}/{number}.jinja"), template);
            }
        }
        Self { name, files }
    }

    /// Makes the files, and checks them.
    pub fn apply_first(&self, command: Invocation, minion: &Node) {
        self.apply(command);
        for number in 0..self.files {
            let made = minion.root().join(format!("{}/{number}.conf", self.name));
            let (id, sum) = (minion.id(), 2 * number);
            let expected = format!("host = {id}\nsum = {sum}\nlisten 80\nlisten 443\n");
            assert_eq!(fs::read_to_string(made).unwrap(), expected);
        }
    }

    /// Times a run that must change nothing.
    pub fn apply_again(&self, command: Invocation) -> Duration {
        let (time, changed) = self.apply(command);
        assert_eq!(changed, 0);
        time
    }

    fn apply(&self, command: Invocation) -> (Duration, usize) {
        let (time, output) = command.args(["--out=json", "state.apply", &self.name]).time();
        let by_minion = output.success().json().into_map().unwrap();
        let states = by_minion[0].as_map().unwrap();
        let count =
            |part| states.values().filter(|it| it.get(part).is_some_and(Value::is_truthy)).count();
        assert_eq!(count("result"), self.files);
        (time, count("changes"))
    }
}
