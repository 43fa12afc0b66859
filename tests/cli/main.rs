//! Tests through the real binaries. They share one executable, which keeps linking short.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::indexing_slicing, clippy::string_slice)]

mod bad_input;
mod bundles;
mod checksums;
mod docs;
mod elizaos;
mod kinds;
mod leaks;
mod orcy;
mod policy;
mod releases;
mod riptide;
mod signatures;
mod support;
mod text;
