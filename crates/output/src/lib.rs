//! Salt's outputters.
