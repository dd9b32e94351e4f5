//! Changes to a whole system, each in a throwaway root.

mod accounts;
mod booted;
mod machine;
mod services;
mod settings;
