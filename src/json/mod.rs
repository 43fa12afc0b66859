//! JSON with positions, and the schemas that give each document its shape.

mod adapter;
mod canonical;
mod document;
mod embedded;
mod generated;
mod node;
mod parse;
mod position;
mod toml;
mod tree;
mod validator;
mod wording;

pub use self::canonical::canonical;
pub use self::document::{Document, Quoting};
pub use self::embedded::*;
#[cfg(feature = "rules")]
pub use self::node::Bookmark;
pub use self::node::Node;
pub use self::toml::Toml;
pub use self::validator::{Validator, gave_up};
