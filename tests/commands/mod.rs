//! What the commands do that Salt's do not. What they have in common is under `parity`.

mod key;
