//! JSON with positions, and the schemas that give each document its shape.

mod adapter;
mod canonical;
mod document;
mod embedded;
mod node;
mod parse;
mod position;
mod toml;
mod validator;
mod wording;

pub use self::toml::Toml;
pub use canonical::canonical;
pub use document::{Document, Quoting};
pub use embedded::*;
pub use node::Node;
pub use validator::{Validator, gave_up};
