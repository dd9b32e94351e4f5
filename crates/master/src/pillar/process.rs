//! A process that compiles pillars for the master, which starts it by running its own program again.
//!
//! It reads the master's options and then [`Task`]s, and writes a [`Reply`] to each. Both ends are
//! the same program, so the messages need no version.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::fd::AsFd;
use std::rc::Rc;
use std::sync::{Arc, mpsc};
use std::thread;

use nix::unistd;
use saltire_config::MinionConfig;
use saltire_modules::function::Registry;
use saltire_modules::{Context, Error, PillarQuery};
use saltire_protocol::MinionId;
use saltire_value::{Map, msgpack};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub(super) struct Task {
    pub minion: MinionId,
    pub grains: Map,
    pub saltenv: Option<String>,
    pub pillarenv: Option<String>,
}

pub(super) type Reply = Result<Map, String>;

pub struct PillarProcess {
    /// The master's options.
    pub config: MinionConfig,
    input: File,
    output: File,
}

impl PillarProcess {
    /// The first argument of a `salt-master` that is to be such a process.
    pub const FLAG: &str = "--compile-pillars";

    pub fn receive() -> io::Result<Self> {
        unistd::setsid()?;
        nix::sys::prctl::set_name(c"salt-pillar")?;
        // When memory runs out, a template is the likely cause and the least loss.
        fs::write("/proc/self/oom_score_adj", "1000").ok();
        // The commands that templates run must not get at the pipes.
        let mut input = File::from(io::stdin().as_fd().try_clone_to_owned()?);
        let output = File::from(io::stdout().as_fd().try_clone_to_owned()?);
        let nothing = File::options().read(true).write(true).open("/dev/null")?;
        unistd::dup2_stdin(&nothing)?;
        unistd::dup2_stdout(&nothing)?;
        let config = MinionConfig::on_master(read(&mut input)?, "").map_err(io::Error::other)?;
        Ok(Self { config, input, output })
    }

    /// Serves until the master has gone.
    pub fn run(self) -> io::Result<()> {
        let Self { config, mut input, mut output } = self;
        let (sender, tasks) = mpsc::channel();
        // Not even a template that never ends may outlive the master.
        thread::Builder::new().spawn(move || {
            while read::<Task>(&mut input).is_ok_and(|task| sender.send(task).is_ok()) {}
            std::process::exit(0)
        })?;
        let functions = Arc::new(crate::pillar::functions());
        for Task { minion, grains, saltenv, pillarenv } in tasks {
            let query = PillarQuery { saltenv, pillarenv, overrides: Map::new() };
            let reply: Reply = context_for(&config.raw, minion.as_str(), grains, &functions)
                .and_then(|context| context.compile_pillar(&query, Arc::default()))
                .map_err(|error| error.to_string());
            output.write_all(&frame(&reply)?)?;
        }
        Ok(())
    }
}

/// What a pillar's templates run in: this host, with the master's `settings` and a minion's id and grains.
pub fn context_for(
    settings: &Map,
    id: &str,
    grains: Map,
    functions: &Arc<Registry<Context>>,
) -> saltire_modules::Result<Rc<Context>> {
    let config = MinionConfig::on_master(settings.clone(), id);
    let config = config.map_err(Error::during("The options for pillar templates"))?;
    Ok(saltire_minion::standalone(config, Arc::clone(functions), grains))
}

/// A message, after its length.
pub(super) fn frame(message: &impl Serialize) -> io::Result<Vec<u8>> {
    let packed = msgpack::serialize(message).map_err(io::Error::other)?;
    Ok([&(packed.len() as u64).to_be_bytes()[..], &packed].concat())
}

fn read<T: DeserializeOwned>(input: &mut File) -> io::Result<T> {
    let (mut length, mut packed) = ([0; 8], Vec::new());
    input.read_exact(&mut length)?;
    input.take(u64::from_be_bytes(length)).read_to_end(&mut packed)?;
    msgpack::deserialize(&packed).map_err(io::Error::other)
}
