//! Linters that write JUnit. A file without a test case upsets CI servers, so they make up one that passes.
//!
//! Such a case is no test. One that fails is kept, so that the linter's verdict is not lost.

use crate::kinds::xml::Xml;

/// Whether the suite of the latest start tag is a linter's, whose made-up cases are named after the files.
pub fn is_linters_suite(xml: &Xml<'_>) -> bool {
    matches!(xml.raw_attribute("package"), Some("org.eslint" | "stylelint.rules"))
        || xml.raw_attribute("name").is_some_and(|name| name.starts_with("PHP_CodeSniffer "))
}

/// The suite's name alone does not decide, since the tests of a linter's own code have that name too.
pub fn is_made_up(suite: &str, class: &str, name: &str) -> bool {
    match (suite, class, name) {
        // Ruff and ty write this.
        (_, _, "No errors found") => matches!(class, "ruff" | "ty"),
        ("phpstan" | "markdownlint-cli2-formatter-junit", "", _) => name == suite,
        ("PHP CS Fixer", "", "All OK") => true,
        ("mypy", "mypy", _) => name == "mypy" || name.starts_with("mypy-py"),
        // RuboCop has a case for each file and rule, such as `Lint/Syntax`.
        ("rubocop", _, _) => name.contains('/') && !name.contains(' '),
        (_, "pylint", _) => name.ends_with(":0:0"),
        (_, "", "Check passed") => suite.starts_with("flake8."),
        _ => false,
    }
}
