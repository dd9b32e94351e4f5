//! Jinja2's template language over Python's values, as Salt sets it up: sandboxed, strict about
//! undefined names, with `do`, `break` and `continue`.
//!
//! An [`Environment`] holds the filters, tests, globals and tags, and compiles a [`Template`] once.
//! A [`Session`] renders it, and finds what it imports through a [`Loader`]. Lists and dicts in a
//! [`Value`] are shared, so data that is converted once can go to every session, and each sees what
//! the earlier ones changed. The host's own objects implement [`Object`].
//!
//! | Module | Its job |
//! |---|---|
//! | `syntax` | tokens, the tree, and a slot for every name |
//! | `run` | walking the tree: statements, loops, macros, imports, inheritance |
//! | `value` | Python's types and operators |
//! | `python` | the methods of those types, and the two kinds of string formatting |
//! | `stock` | Jinja2's filters, tests and globals |
//! | [`limits`] | what bounds a template |
//!
//! The tests replay `cases/*.txt`, whose outcomes `cases/record.py` takes from real Jinja2.
//!
//! # Differences from Jinja2
//!
//! - Integers have 128 bits. There are no sets, complex numbers, lone surrogates, `\N{...}`
//!   escapes, slices within tuples, `%` on bytes, codecs but UTF-8, ASCII and Latin-1, or methods
//!   of numbers but `bit_length`, `bit_count` and `is_integer`. Using one is an error.
//! - Filters such as `map` and `select` run at once, not as their result is read. That shows only
//!   if their input changes in between.
//! - A call with arguments of the wrong number or type may fail in other words, and fails even if
//!   Jinja2 would not have used them. What Jinja2 leaves for Python's compiler to refuse, such as
//!   `break` outside a loop, is in other words too.
//! - Jinja2 fails on some templates before it runs them: on an undefined value among constants, as
//!   in `[]|first or 1`, and on a new name in the filter of a `set` block. Here they run.
//! - Objects print without their addresses.
//! - `striptags` knows only the common named entities. Character classes are those of Rust's
//!   Unicode tables, and only ASCII digits are digits.
//! - `-2 ** x` is `(-2) ** x`, which in Jinja2 it is only if `x` is a constant.
//! - A list or dict that a template puts inside itself is never freed.

#[macro_use]
mod error;

mod args;
mod environment;
pub mod limits;
mod python;
mod run;
mod session;
mod stock;
mod syntax;
#[cfg(test)]
mod tests;
mod value;

pub use args::{Args, Optional};
pub use environment::Environment;
pub use error::{Error, ErrorKind, Place, Result};
pub use python::{parse_float, parse_int, to_float};
pub use session::{Loader, Session};
pub use stock::wrap::wrap;
pub use syntax::{Expression, Options, Statement, Tag, Template, outline};
pub use value::{
    Dict, Items, List, Object, Operator, Tuple, Undefined, Value, float_to_int, sort_by_keys,
};
