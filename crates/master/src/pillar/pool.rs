//! The processes that compile pillars. They start when needed, and serve one request at a time.

use std::collections::HashMap;
use std::io;
use std::process::Stdio;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use nix::sys::signal::Signal;
use saltire_config::MasterConfig;
use saltire_minion::signal_tree;
use saltire_protocol::{MAX_MESSAGE, MinionId};
use saltire_transport::lock;
use saltire_value::{Map, msgpack};
use serde::Serialize;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::{Child, ChildStdin, ChildStdout, Command};
use tokio::sync::Semaphore;
use tokio::time::timeout;

use super::process::{PillarProcess, Reply, Task, frame};

/// So that one minion cannot take every process.
const PER_MINION: usize = 2;
/// Values that refer to themselves are never freed, so a process is replaced in time.
const MAX_TASKS: usize = 1000;
const IDLE_TIME: Duration = Duration::from_secs(600);

pub(super) struct Pool {
    config: Arc<MasterConfig>,
    places: Semaphore,
    turns: Mutex<HashMap<MinionId, Arc<Semaphore>>>,
    /// The last is used first, so that the rest can end.
    idle: Mutex<Vec<(Worker, Instant)>>,
}

impl Pool {
    pub(super) fn new(config: Arc<MasterConfig>) -> Self {
        // Templates wait for commands as well as for the processor.
        let processors = std::thread::available_parallelism().map_or(1, usize::from);
        let places = Semaphore::new((2 * processors).clamp(8, 32));
        Self { config, places, turns: Mutex::default(), idle: Mutex::default() }
    }

    /// If this fails or is dropped, its process is ended, with all that it has started.
    pub(super) async fn compile(&self, task: &Task) -> Reply {
        let new = || Arc::new(Semaphore::new(PER_MINION));
        let turns = Arc::clone(lock(&self.turns).entry(task.minion.clone()).or_insert_with(new));
        let _turn = turns.acquire().await;
        let _place = self.places.acquire().await;

        let mut worker = match self.take_idle() {
            Some(worker) => worker,
            None => Worker::start(&self.config.raw)
                .await
                .map_err(|error| format!("no process could be started: {error}"))?,
        };
        let limit = self.config.pillar_timeout;
        match timeout(limit, worker.compile(task)).await {
            Ok(Ok(reply)) => {
                worker.tasks_done += 1;
                if worker.tasks_done < MAX_TASKS {
                    lock(&self.idle).push((worker, Instant::now()));
                }
                reply
            }
            Ok(Err(error)) => Err(worker.explain(&error).await),
            Err(_) => Err(format!("it took over {} s (`pillar_timeout`)", limit.as_secs_f64())),
        }
    }

    pub(super) fn tidy(&self) {
        lock(&self.idle).retain(|(_, since)| since.elapsed() < IDLE_TIME);
        lock(&self.turns).retain(|_, turns| Arc::strong_count(turns) > 1);
    }

    fn take_idle(&self) -> Option<Worker> {
        let mut idle = lock(&self.idle);
        idle.retain_mut(|(worker, _)| matches!(worker.child.try_wait(), Ok(None)));
        idle.pop().map(|(worker, _)| worker)
    }
}

struct Worker {
    child: Child,
    input: ChildStdin,
    output: ChildStdout,
    tasks_done: usize,
}

impl Worker {
    async fn start(settings: &Map) -> io::Result<Self> {
        // This path leads to the running program even after an upgrade has replaced its file.
        let mut child = Command::new("/proc/self/exe")
            .arg0("salt-master")
            .arg(PillarProcess::FLAG)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let pipes = child.stdin.take().zip(child.stdout.take());
        let (input, output) = pipes.ok_or(io::ErrorKind::BrokenPipe)?;
        let mut worker = Self { child, input, output, tasks_done: 0 };
        worker.send(settings).await?;
        Ok(worker)
    }

    async fn send(&mut self, message: &impl Serialize) -> io::Result<()> {
        self.input.write_all(&frame(message)?).await
    }

    async fn compile(&mut self, task: &Task) -> io::Result<Reply> {
        self.send(task).await?;
        let length = usize::try_from(self.output.read_u64().await?).unwrap_or(usize::MAX);
        if length > MAX_MESSAGE {
            return Err(io::Error::other(format!("it is over {MAX_MESSAGE} bytes long")));
        }
        let mut packed = vec![0; length];
        self.output.read_exact(&mut packed).await?;
        msgpack::deserialize(&packed).map_err(io::Error::other)
    }

    async fn explain(mut self, error: &io::Error) -> String {
        if matches!(error.kind(), io::ErrorKind::UnexpectedEof | io::ErrorKind::BrokenPipe)
            && let Ok(Ok(status)) = timeout(Duration::from_secs(1), self.child.wait()).await
        {
            return format!("its process ended with {status}");
        }
        error.to_string()
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        if let Some(id) = self.child.id().and_then(|id| i32::try_from(id).ok()) {
            signal_tree(id, Signal::SIGKILL);
        }
    }
}
