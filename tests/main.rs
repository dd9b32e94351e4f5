//! Tests that run the real commands and daemons.
