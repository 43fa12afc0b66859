//! The versions of our own manifest.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum BundleVersion {
    V1_0,
    V1_1,
    V1_2,
    V1_3,
    V1_4,
}
