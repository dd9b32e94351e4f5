//! Tests that run the real commands and daemons.

// The support code serves many tests, and is public so that each may use only part of it.
pub mod support;
