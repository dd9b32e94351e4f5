//! Setting a case up, running it, and writing down what happened.

use std::collections::BTreeMap;
use std::time::Duration;

use similar::TextDiff;

use super::case::{Case, Setup, Suite};
use super::normalise::{self, Rule};
use super::steps::{Step, WORK, show_folder, summarise};
use crate::support::{Fleet, Implementation, Node, in_prepared_root};

/// In a case's config, files and commands: the root folder of the node that they are for.
pub const ROOT: &str = "@ROOT@";

/// For one command line.
const LIMIT: Duration = Duration::from_secs(90);

/// The fleet's minions, and their grains.
pub const MINIONS: [(&str, &str); 3] = [
    ("web1", "{role: web, env: prod, rack: 1, tags: [edge, blue], site: {city: Oslo, floor: 2}}"),
    ("web2", "{role: web, env: test, rack: 2, tags: [edge, green], site: {city: Lima, floor: 3}}"),
    ("db1", "{role: db, env: prod, rack: 2, tags: [core], site: {city: Oslo, floor: 1}}"),
];

const NODEGROUPS: &str =
    "nodegroups: {webs: 'web*', prod: 'G@env:prod', pair: [web2, db1], front: 'N@webs and N@prod'}";

/// Cases that run one after another in the same scratch folder.
pub struct Batch<'a> {
    pub suite: &'a Suite,
    pub cases: Vec<&'a Case>,
}

/// What one case did, as text that is equal exactly when the outcomes are.
pub struct Transcript<'a> {
    pub case: &'a Case,
    pub title: String,
    pub text: String,
    implementation: Implementation,
    /// For whoever reads a failure, whether or not the case compares it.
    stderr: String,
}

impl Transcript<'_> {
    pub fn difference_from(&self, expected: &str) -> Option<String> {
        (self.text != expected).then(|| {
            let diff = TextDiff::from_lines(expected, &self.text);
            format!(
                "{}\n$ {}\n{}{}",
                self.title,
                self.case.run.all().join("\n$ "),
                diff.unified_diff().header("expected", &self.implementation.to_string()),
                quote("stderr:", &self.stderr),
            )
        })
    }
}

impl<'a> Batch<'a> {
    pub fn run(&self, implementation: Implementation) -> Vec<Transcript<'a>> {
        let Some(fixture) = &self.suite.fixture else { return self.run_here(implementation) };
        let mut transcripts = Vec::new();
        in_prepared_root(fixture, || transcripts = self.run_here(implementation));
        transcripts
    }

    fn run_here(&self, implementation: Implementation) -> Vec<Transcript<'a>> {
        let fleet = Fleet::new();
        let nodes = self.set_up(&fleet, implementation);
        self.cases.iter().map(|case| self.run_case(case, &fleet, &nodes)).collect()
    }

    /// The first node is where commands run, unless a case names another.
    fn set_up(&self, fleet: &Fleet, implementation: Implementation) -> Vec<Node> {
        let Suite { setup, config, minion_config, files, .. } = self.suite;
        let config = overlay(config, &self.cases[0].config);
        let mut nodes = vec![match setup {
            Setup::Minion => fleet.keyless_minion(implementation, "solo", &config),
            Setup::Master => fleet.master(implementation, &config),
            Setup::Fleet => fleet.master(implementation, &overlay(NODEGROUPS, &config)),
        }];
        if *setup == Setup::Fleet {
            nodes.extend(MINIONS.map(|(id, grains)| {
                let config = overlay(&format!("grains: {grains}"), minion_config);
                fleet.minion(implementation, id, &config)
            }));
        }
        for node in &nodes {
            let config = std::fs::read_to_string(node.config_file()).unwrap();
            std::fs::write(node.config_file(), with_root(&config, node)).unwrap();
        }
        write_files(files, &nodes[0]);
        if *setup == Setup::Fleet {
            nodes.iter_mut().for_each(Node::start);
            nodes[0].wait_for(&nodes[1..].iter().collect::<Vec<_>>());
        }
        nodes
    }

    fn run_case(&self, case: &'a Case, fleet: &Fleet, nodes: &[Node]) -> Transcript<'a> {
        let title = self.suite.title(case);
        let node = nodes.iter().find(|node| case.node.as_ref().is_none_or(|id| id == node.id()));
        let node = node.unwrap_or_else(|| panic!("{title}: the fleet has no such node"));
        write_files(&case.files, &nodes[0]);

        for (path, text) in
            [("srv/salt/case.jinja", &case.template), ("srv/salt/case.sls", &case.sls)]
        {
            if let Some(text) = text {
                node.write(path, with_root(text, node));
            }
        }

        let mut rules = [&self.suite.normalise[..], &case.normalise].concat();
        if case.sls.is_some() {
            std::fs::create_dir_all(node.root().join(WORK)).unwrap();
            rules.extend([Rule::Root, Rule::Pid]);
        }
        let normalised = |text: &str| normalise::apply(&rules, text, fleet, node);
        let (mut text, mut stderr) = (String::new(), String::new());
        for step in case.steps() {
            let (line, present): (_, fn(&str) -> String) = match step {
                Step::Shell(line) => (line, str::to_owned),
                Step::States(line) => (line, summarise),
                Step::ShowWork => {
                    text += &quote("=", &normalised(&show_folder(&node.root().join(WORK), "")));
                    continue;
                }
            };
            let output = node.shell(&with_root(&line, node)).limit(LIMIT).run();
            text += &quote("$", &format!("{}\n", line.trim_end()));
            text += &quote("|", &normalised(&present(&output.stdout)));
            if case.stderr {
                text += &quote("!", &normalised(&output.stderr));
            }
            text += &format!("exit {}\n", output.code);
            stderr += &output.stderr;
        }
        Transcript { case, title, text, implementation: node.implementation, stderr }
    }
}

/// `over`, after those lines of `base` that belong to options which it does not set.
fn overlay(base: &str, over: &str) -> String {
    let option = |line: &str| {
        let (name, _) = line.split_once(':').filter(|_| line.starts_with(char::is_alphabetic))?;
        Some(name.to_owned())
    };
    let replaced: Vec<_> = over.lines().filter_map(option).collect();
    let mut keep = true;
    let kept = base.lines().filter(|line| {
        keep = option(line).map_or(keep, |name| !replaced.contains(&name));
        keep
    });
    kept.chain(over.lines()).map(|line| format!("{line}\n")).collect()
}

fn with_root(text: &str, node: &Node) -> String {
    text.replace(ROOT, node.root().to_str().unwrap())
}

fn write_files(files: &BTreeMap<String, String>, node: &Node) {
    for (path, content) in files {
        node.write(path, with_root(content, node));
    }
}

/// Each line behind `mark`, with what an editor would hide or strip made visible.
fn quote(mark: &str, text: &str) -> String {
    let visible = |c: char| match c {
        '\0'..='\x1f' => char::from_u32(0x2400 + c as u32).unwrap(),
        _ => c,
    };
    let lines = text.split_inclusive('\n').map(|line| {
        let (line, end) = line.strip_suffix('\n').map_or((line, "␄"), |line| (line, ""));
        let end = if line.ends_with(' ') && end.is_empty() { "␤" } else { end };
        let line = format!("{mark} {}{end}", line.chars().map(visible).collect::<String>());
        format!("{}\n", line.trim_end_matches(' '))
    });
    lines.collect()
}

#[test]
fn outputs_that_differ_in_what_cannot_be_seen_have_different_transcripts() {
    let outputs = ["", "\n", " \n", "a", "a\n", "a \n", "a ", "a\r\n", "a\n\n", "\x1b[0ma\n"];
    let transcripts: std::collections::BTreeSet<_> = outputs.map(|text| quote("|", text)).into();
    assert_eq!(transcripts.len(), outputs.len());
}
