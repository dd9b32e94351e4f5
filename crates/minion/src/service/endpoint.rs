//! As much of HTTP as Prometheus and health checks need: one request for each connection.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio::time::timeout;

use super::Daemon;

const AT_ONCE: usize = 16;
const LONGEST_REQUEST: u64 = 16 << 10;
/// How long the daemon has to say how it is. A whole exchange may take twice that.
const PATIENCE: Duration = Duration::from_secs(5);

pub async fn serve(daemon: Arc<impl Daemon>, listener: TcpListener) {
    let mut exchanges = JoinSet::new();
    loop {
        if exchanges.len() == AT_ONCE {
            exchanges.join_next().await;
        }
        let (stream, _) = saltire_transport::accept(&listener).await;
        exchanges.spawn(timeout(2 * PATIENCE, exchange(daemon.clone(), stream)));
    }
}

async fn exchange(daemon: Arc<impl Daemon>, mut stream: TcpStream) -> io::Result<()> {
    let mut lines = BufReader::new((&mut stream).take(LONGEST_REQUEST)).lines();
    let request = lines.next_line().await?.unwrap_or_default();
    while lines.next_line().await?.is_some_and(|header| !header.is_empty()) {}

    let (status, body) = match request.split([' ', '?']).collect::<Vec<_>>()[..] {
        ["GET" | "HEAD", path @ ("/metrics" | "/healthz" | "/readyz"), ..] => {
            match (path, timeout(PATIENCE, daemon.vitals()).await) {
                (_, Err(_)) => {
                    ("503 Service Unavailable", "A part of the daemon is stuck\n".into())
                }
                ("/metrics", Ok(vitals)) => ("200 OK", vitals.metrics.into_text()),
                ("/readyz", Ok(vitals)) if !vitals.is_ready => {
                    ("503 Service Unavailable", vitals.status + "\n")
                }
                (_, Ok(vitals)) => ("200 OK", vitals.status + "\n"),
            }
        }
        _ => ("404 Not Found", "GET /metrics, /healthz or /readyz\n".into()),
    };
    let response = format!(
        "HTTP/1.1 {status}\r\nContent-Type: text/plain; version=0.0.4; charset=utf-8\r\n\
         Content-Length: {}\r\nConnection: close\r\n\r\n{}",
        body.len(),
        if request.starts_with("HEAD") { "" } else { &body },
    );
    stream.write_all(response.as_bytes()).await
}
