//! A file for each output format. Each takes only what went through the sanitizer.

pub mod codes;
mod diagnostic;
pub mod json;
pub mod text;
mod view;
