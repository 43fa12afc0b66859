//! Data flows one way through the modules, and each effect on the world has one home.

use crate::support::*;

/// A module may use only those before it.
const LAYERS: [&str; 20] = [
    "util",
    "secrets",
    "model",
    "json",
    "source",
    "read",
    "trust",
    "kinds",
    "facts",
    "expression",
    "formats",
    "gather",
    "policy",
    "options",
    "judge",
    "run",
    "commands",
    "render",
    "api",
    "cli",
];

/// Each file's module, its name, and its code without tests.
fn sources() -> Vec<(String, String, String)> {
    let root = project().join("src");
    let files = files_under(&root)
        .into_iter()
        .filter(|path| path.extension().is_some_and(|ending| ending == "rs") && !path.ends_with("tests.rs"));
    let source = |path: std::path::PathBuf| {
        let name = path.strip_prefix(&root).unwrap().display().to_string();
        let text = std::fs::read_to_string(&path).unwrap();
        (name.split(['/', '.']).next().unwrap().to_owned(), name, text.split("mod tests {").next().unwrap().to_owned())
    };
    files.map(source).filter(|(module, ..)| module != "bin" && module != "lib").collect()
}

#[test]
fn no_module_uses_a_later_one() {
    let rank = |module: &str| {
        LAYERS.iter().position(|layer| *layer == module).unwrap_or_else(|| panic!("{module} has no layer"))
    };
    for (module, name, code) in sources() {
        for rest in code.split("crate::").skip(1) {
            let path = rest
                .strip_prefix('{')
                .map_or_else(|| rest.split(|c: char| !c.is_alphanumeric()).next(), |group| group.split('}').next());
            for used in path.unwrap().split(',').map(str::trim) {
                assert!(rank(used) <= rank(&module), "{name} uses {used}");
                assert!(
                    module != "render" || ["util", "model"].contains(&used),
                    "{name} may see only the sanitized report"
                );
            }
        }
    }
}

/// A file of `gather/download` may use only those before it.
const DOWNLOAD_FILES: [&str; 24] = [
    "terms",
    "judged",
    "attested",
    "name",
    "tally",
    "index",
    "list",
    "shelf",
    "folder",
    "named",
    "clear_signed",
    "file",
    "exempt",
    "compare",
    "steps",
    "ways",
    "renamed",
    "advice",
    "chains",
    "complete",
    "images",
    "report",
    "walk",
    "mod",
];

#[test]
fn no_file_of_a_download_uses_a_later_one() {
    let rank = |file: &str| DOWNLOAD_FILES.iter().position(|known| *known == file);
    let mut seen = 0;
    for (_, name, code) in sources() {
        let Some(file) = name.strip_prefix("gather/download/").and_then(|file| file.strip_suffix(".rs")) else {
            continue;
        };
        let own = rank(file).unwrap_or_else(|| panic!("{name} has no place in the order"));
        seen += 1;
        for rest in code.split("super::").skip(1).chain(code.split("gather::download").skip(1)) {
            let (group, is_group) = rest.strip_prefix('{').map_or((rest, false), |group| (group, true));
            let paths = group.split(';').next().unwrap().split(',').take(if is_group { usize::MAX } else { 1 });
            for path in paths {
                // What is no file is an item of `mod.rs`, which comes last.
                let used = path.trim().split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap();
                assert!(rank(used).is_some_and(|used| used < own), "{name} uses `{used}`");
            }
        }
    }
    assert_eq!(seen, DOWNLOAD_FILES.len());
}

#[test]
fn only_sources_open_files_and_only_the_command_line_meets_the_process() {
    let homes = [
        ("std::fs", "source"),
        ("cap_std", "source"),
        ("gix::", "source"),
        ("std::env", "cli"),
        ("::now", "cli"),
        ("io::stderr", "cli"),
        ("std::process", "cli"),
        ("std::net", ""),
    ];
    for (module, name, code) in sources() {
        for (effect, home) in homes {
            assert!(module == home || !code.contains(effect), "{name} uses {effect}");
        }
    }
}

#[test]
fn formats_only_describe() {
    for (module, name, code) in sources() {
        for work in ["crate::policy", "Scanner", "secrets::find", "trust::verify", "trust::Key", "Reader", "Hasher"] {
            assert!(module != "formats" || !code.contains(work), "{name} uses {work}");
        }
    }
}

#[test]
fn judging_opens_no_file() {
    for (module, name, code) in sources() {
        for work in ["crate::source", "crate::read", "gather::open", "Gatherer", "gatherer", ".reader"] {
            assert!(module != "judge" || !code.contains(work), "{name} uses {work}");
        }
    }
}

#[test]
fn evidence_is_opened_only_through_the_reader() {
    for (module, name, code) in sources() {
        assert!(["source", "read"].contains(&module.as_str()) || !code.contains("open_each"), "{name}");
    }
}

#[test]
fn no_state_outlives_a_run() {
    for (_, name, code) in sources() {
        assert!(!code.contains("thread_local!"), "{name}");
        for line in code.lines().filter(|line| line.split_whitespace().take(2).any(|word| word == "static")) {
            assert!(!["Atomic", "Mutex", "RwLock", "Counter"].iter().any(|cell| line.contains(cell)), "{name}: {line}");
        }
    }
}
