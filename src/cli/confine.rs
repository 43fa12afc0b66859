//! Takes from the process the rights that it never needs: to write, to execute, to use the network.

/// Must run before any thread starts, since a thread keeps the rights that it started with.
/// Says what holds, for `--version`.
#[cfg(target_os = "linux")]
pub fn confine() -> &'static str {
    use landlock::{ABI, Access, AccessFs, AccessNet, Ruleset, RulesetAttr, RulesetStatus, Scope};

    // Rights that are handled and never granted are denied. Reading is not handled, and so stays free.
    let restrict = |abi| {
        let files = Ruleset::default().handle_access(AccessFs::from_write(abi) | AccessFs::Execute)?;
        files.handle_access(AccessNet::from_all(abi))?.scope(Scope::from_all(abi))?.create()?.restrict_self()
    };
    match restrict(ABI::V6) {
        Ok(status) if status.ruleset == RulesetStatus::NotEnforced => "none: this kernel has no Landlock",
        Ok(status) if matches!(status.landlock, landlock::LandlockStatus::Available { effective_abi, .. } if effective_abi >= ABI::V4) => {
            "Landlock: no writing, no executing, no TCP"
        }
        Ok(_) => "Landlock: no writing, no executing; this kernel cannot restrict the network",
        Err(_) => "none: Landlock was refused",
    }
}

#[cfg(not(target_os = "linux"))]
pub fn confine() -> &'static str {
    "none: only Linux has Landlock"
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    #[allow(clippy::disallowed_methods)]
    /// Landlock binds only the thread that asks, and those that it starts.
    #[test]
    fn what_it_says_holds() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("x");
        let attempt = std::thread::spawn(move || {
            let said = super::confine();
            let denied = |error: std::io::Error| error.kind() == std::io::ErrorKind::PermissionDenied;
            assert_eq!(std::fs::write(&file, "").is_err_and(denied), said.contains("no writing"), "{said}");
            assert_eq!(
                std::process::Command::new("true").status().is_err_and(denied),
                said.contains("no executing"),
                "{said}"
            );
            assert_eq!(
                std::net::TcpListener::bind("127.0.0.1:0").is_err_and(denied),
                said.contains("no TCP"),
                "{said}"
            );
        });
        attempt.join().unwrap();
    }
}
