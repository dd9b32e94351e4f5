//! The master on this host, as the syndic talks to it.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use saltire_config::{MasterConfig, disk};
use saltire_minion::LinkError;
use saltire_minion::uplink::Uplink;
use saltire_protocol::delivery::JournalId;
use saltire_protocol::event::PUB_SOCKET;
use saltire_protocol::local::{self, Call, Reply, Request, SyndicRequest};
use saltire_value::msgpack;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::UnixStream;

/// A master that has missed this many seconds of keep-alives is frozen.
const SILENCE: Duration = Duration::from_secs(10);

pub struct Local {
    sock_dir: PathBuf,
}

impl Local {
    pub fn new(config: &MasterConfig) -> Self {
        Self { sock_dir: config.sock_dir.clone() }
    }

    /// Gives the id of its job store, and a listener on its event bus that ends when it does.
    pub async fn attach(&self, above: &[Arc<Uplink>]) -> Result<(JournalId, UnixStream), String> {
        let bus = self.connect(PUB_SOCKET).await.map_err(|error| error.to_string())?;
        let upstreams = above.iter().map(|uplink| uplink.name.clone()).collect();
        match self.ask(SyndicRequest::Attach { upstreams }).await {
            Ok(Reply::Store(store)) => Ok((store, bus)),
            Ok(other) => Err(unexpected(&other).to_string()),
            Err(error) => Err(error.to_string()),
        }
    }

    pub async fn ask(&self, request: SyndicRequest) -> Result<Reply, LinkError> {
        let failed = |cause| LinkError::Local(format!("the master on this host failed: {cause}"));
        match self.converse(&Request::Syndic(request)).await {
            Ok(Reply::Refused(cause)) => Err(failed(cause)),
            reply => reply.map_err(|error| failed(error.to_string())),
        }
    }

    async fn converse(&self, request: &Request) -> io::Result<Reply> {
        let mut stream = self.connect(local::SOCKET).await?;
        let frame = local::frame(&Call { proof: None, request }).map_err(io::Error::other)?;
        tokio::time::timeout(SILENCE, stream.write_all(&frame)).await??;
        loop {
            let mut body =
                vec![0; tokio::time::timeout(SILENCE, stream.read_u32()).await?? as usize];
            tokio::time::timeout(SILENCE, stream.read_exact(&mut body)).await??;
            match msgpack::deserialize(&body).map_err(io::Error::other)? {
                Reply::Waiting => {}
                reply => return Ok(reply),
            }
        }
    }

    async fn connect(&self, socket: &str) -> io::Result<UnixStream> {
        let path = self.sock_dir.join(socket);
        UnixStream::connect(&path).await.map_err(disk::at(&path))
    }
}

pub fn unexpected(reply: &Reply) -> LinkError {
    LinkError::Local(format!("the master on this host answered with {reply:?}"))
}
