//! `_auth`: the RSA sign-in, in which the two ends also settle on a dialect.
//!
//! A Saltire minion offers the native dialect under [`NATIVE_FIELD`]. The offer is unsigned, so a
//! Saltire master always names the dialect in its signed reply: a stripped offer is then noticed.

mod master;
mod minion;

pub use master::{Endorsement, Offer, SignInRequest};
pub use minion::{Admission, Grant, SignIn, SignInError, Trust};

const NATIVE_FIELD: &str = "saltire";
const SECRET_FIELD: &str = "saltire_secret";

/// Why a minion is not let in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error("this minion's key waits to be accepted; run `salt-key -a` on the master")]
    Pending,
    #[error(
        "the master has rejected this minion's key, or knows another key under its id; \
         to start afresh, run `salt-key -d` on the master"
    )]
    Rejected,
    #[error("the master has reached its `max_minions`, or its `max_pending_keys`")]
    Full,
}

#[cfg(test)]
mod tests;
