//! ZMTP on tokio, and requests that are paired with their replies.
