//! The policy file, its requirements and its waivers.

pub mod file;
pub mod requirements;
pub mod waivers;
