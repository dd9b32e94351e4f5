//! Changes to a whole system, each in a throwaway root.

mod accounts;
mod machine;
mod services;
