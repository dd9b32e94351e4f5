//! Checking passwords, slowly enough that guessing gets nowhere.

use std::ffi::CString;
use std::sync::Arc;
use std::time::Duration;

use nix::unistd::{Group, User, getgrouplist};
use saltire_protocol::crypto::Secret;
use tokio::sync::Semaphore;
use tokio::task::block_in_place;
use tokio::time::{Instant, sleep_until, timeout};

use super::pam;
use super::users::{Backend, Checker};
use crate::daemon::Master;

/// With this many passwords checked at once, and each wrong one taking this long, guessing is slow.
const CHECKS_AT_ONCE: usize = 8;
const WRONG_PASSWORD_TIME: Duration = Duration::from_secs(1);
const QUEUE_TIME: Duration = Duration::from_secs(30);
const LONGEST_CREDENTIAL: usize = 511;

pub(super) async fn check_password(
    master: &Master,
    backend: &Backend,
    user: &str,
    password: &Secret,
) -> Result<(), String> {
    static TURNS: Semaphore = Semaphore::const_new(CHECKS_AT_ONCE);
    if user.len().max(password.expose().len()) > LONGEST_CREDENTIAL {
        return Err(format!("a name or a password has at most {LONGEST_CREDENTIAL} bytes"));
    }
    let turn = timeout(QUEUE_TIME, TURNS.acquire()).await;
    let turn = Arc::new(turn.map_err(|_| "too many passwords are waiting to be checked")?);
    let _checking = Arc::clone(&turn);
    let earliest_refusal = Instant::now() + WRONG_PASSWORD_TIME;
    // A task of its own keeps the turn, even if the caller takes the silence for a no and leaves.
    let pause = tokio::spawn(async move {
        sleep_until(earliest_refusal).await;
        drop(turn);
    });
    let checked = match &backend.checker {
        Checker::Pam { service } => pam::check(master, service, user, password).await,
        Checker::File(file) => block_in_place(|| file.check(user, password)),
    };
    match checked {
        Ok(true) => {
            pause.abort();
            return Ok(());
        }
        Ok(false) => {}
        Err(cause) => {
            tracing::error!("`external_auth:{}` cannot check a password: {cause}", backend.name)
        }
    }
    pause.await.ok();
    Err("the name or the password is wrong".into())
}

/// `None` if there is no such account.
pub fn groups_of(name: &str) -> Option<Vec<String>> {
    let user = User::from_name(name).ok()??;
    let ids = getgrouplist(&CString::new(name).ok()?, user.gid).ok()?;
    Some(ids.into_iter().filter_map(|id| Some(Group::from_gid(id).ok()??.name)).collect())
}
