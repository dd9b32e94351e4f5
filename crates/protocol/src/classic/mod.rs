//! Salt's own protocol, for both ends.

mod broadcast;
mod envelope;
mod session;
mod sign_in;

pub use broadcast::{BROADCAST_TOPIC, Broadcaster, Listener, SYNDIC_TOPIC, topic_of};
pub use envelope::{BAD_LOAD, Envelope, Opened, Sealed, clear_request};
pub use session::{Credentials, Expected, Session};
pub use sign_in::{
    Admission, Endorsement, Grant, Offer, Refusal, SignIn, SignInError, SignInRequest, Trust,
};

/// The protocol version that Salt has spoken since 3006.12.
pub const VERSION: u32 = 3;

/// A minion signs these bytes once, and sends the signature in every request as `tok`.
const TOKEN_TEXT: &[u8] = b"salt";
