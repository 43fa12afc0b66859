//! The ready-made policies. Each is an ordinary file of `policies/`, and is read as any other is.

use crate::model::quote;

const PREFIX: &str = "builtin:";

pub struct Builtin {
    /// With its prefix.
    pub name: &'static str,
    pub summary: &'static str,
    pub text: &'static str,
}

pub const BUILTINS: &[Builtin] = &[
    Builtin {
        name: "builtin:pull-request",
        summary: "A test ran, and the changed lines are covered and have no high finding.",
        text: include_str!("../../policies/pull-request.toml"),
    },
    Builtin {
        name: "builtin:sbom-ntia",
        summary: "Each SBOM has the fields of NTIA's minimum elements of 2021.",
        text: include_str!("../../policies/sbom-ntia.toml"),
    },
    Builtin {
        name: "builtin:sbom-cisa",
        summary: "Each SBOM has the fields of CISA's minimum elements of 2026, and a trusted signature.",
        text: include_str!("../../policies/sbom-cisa.toml"),
    },
    Builtin {
        name: "builtin:slsa-provenance",
        summary: "A trusted signer's SLSA provenance is there, with a build type and a builder.",
        text: include_str!("../../policies/slsa-provenance.toml"),
    },
];

impl Builtin {
    /// It gives nothing if the name lacks the prefix, and an error if only the prefix is right.
    pub fn named(name: &str) -> Result<Option<&'static Self>, String> {
        match BUILTINS.iter().find(|builtin| builtin.name == name) {
            None if has_prefix(name) => Err(refusal(name)),
            found => Ok(found),
        }
    }
}

pub(super) fn has_prefix(name: &str) -> bool {
    name.starts_with(PREFIX)
}

pub(super) fn refusal(name: &str) -> String {
    let names: Vec<_> = BUILTINS.iter().map(|builtin| builtin.name).collect();
    format!(
        "{} is not a ready-made policy, and such a name is never a file; choose one of: {}",
        quote(name),
        names.join(", ")
    )
}
