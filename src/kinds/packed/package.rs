//! Tells a package from an archive of reports by what it holds. A package is what gets shipped, and the reports in it are
//! the fixtures of its own tests.

/// Only a tool that builds packages writes these, at the top of the archive or in its one folder.
const MADE_BY_PACKAGING: &[(&str, &str)] = &[
    ("PKG-INFO", "a Python package"),
    (".dist-info/WHEEL", "a wheel"),
    (".dist-info/METADATA", "a wheel"),
    ("META-INF/MANIFEST.MF", "a Java archive"),
    ("AndroidManifest.xml", "an Android package"),
    ("Cargo.toml.orig", "a crate"),
    ("package/package.json", "an npm package"),
    ("metadata.gz", "a gem"),
    (".nuspec", "a NuGet package"),
    ("[Content_Types].xml", "a document or a package of Microsoft's"),
    ("mimetype", "a document"),
    (".trace", "a trace of Playwright"),
    ("oci-layout", "an image"),
    ("layer.tar", "an image"),
    ("info/index.json", "a conda package"),
    (".PKGINFO", "a package of a distribution"),
];

/// A job may upload one of these beside its reports, so it takes source code too to make a source archive.
const OF_A_PROJECT: &[&str] = &[
    "Chart.yaml",
    "Cargo.toml",
    "package.json",
    "pyproject.toml",
    "setup.py",
    "setup.cfg",
    "go.mod",
    "pom.xml",
    "build.gradle",
    "build.gradle.kts",
    "CMakeLists.txt",
    "configure",
    "configure.ac",
    "Makefile",
    "meson.build",
    "composer.json",
    "Gemfile",
    "mix.exs",
    "Package.swift",
    "LICENSE",
    "LICENSE.txt",
    "LICENSE.md",
    "LICENSE-MIT",
    "COPYING",
];
const SOURCE_ENDINGS: &[&str] = &[
    "rs", "py", "js", "mjs", "ts", "tsx", "go", "java", "kt", "scala", "c", "h", "cc", "cpp", "cs", "rb", "php",
    "swift", "ex", "sh",
];

#[derive(Default)]
pub struct Signs {
    packaging: Option<&'static str>,
    /// How many folders lie above a project's file, and above the highest report of tests or findings.
    project_depth: Option<usize>,
    report_depth: Option<usize>,
    has_results: bool,
    has_source: bool,
}

impl Signs {
    pub fn add(&mut self, member: &str) {
        let member = member.trim_start_matches("./");
        let below_top = member.split_once('/').map_or(member, |(_, rest)| rest);
        let is = |name: &str| {
            // A name that begins with a dot is an ending, and `package` is npm's own name for the one folder.
            let is_ending =
                name.starts_with('.') && member.strip_suffix(name).is_some_and(|start| !start.contains('/'));
            is_ending || member == name || (below_top == name && !name.starts_with("package/"))
        };
        self.packaging = self.packaging.or(MADE_BY_PACKAGING.iter().find(|(name, _)| is(name)).map(|(_, what)| *what));
        let ending = member.rsplit_once('.').map_or("", |(_, ending)| ending);
        if member
            .split_once("@v")
            .is_some_and(|(_, rest)| rest.split_once('/').is_some_and(|(_, name)| name == "go.mod"))
        {
            self.packaging.get_or_insert("a Go module");
        }
        // The pages of a coverage report come with scripts of their own.
        let is_of_a_page = ending == "js"
            && (member.starts_with("coverage/") || below_top.contains("cov") || below_top.contains("report"));
        self.has_source |=
            (SOURCE_ENDINGS.contains(&ending) && !is_of_a_page) || (ending == "yaml" && member.contains("templates/"));
        if OF_A_PROJECT.iter().any(|name| is(name)) {
            self.project_depth = Some(member.matches('/').count());
        }
    }

    /// A report beside the project's own files, or in a folder of results, comes from a run and is no fixture.
    pub fn add_report(&mut self, member: &str) {
        let member = member.trim_start_matches("./");
        let mut folders = member.split('/').rev().skip(1);
        self.has_results |= folders.any(|folder| folder.ends_with("results") || folder.ends_with("reports"))
            && !["fixture", "testdata", "resources", "tests/", "test/", "example"]
                .iter()
                .any(|part| member.contains(part));
        let depth = member.matches('/').count();
        self.report_depth = Some(self.report_depth.map_or(depth, |known| known.min(depth)));
    }

    /// Whether it is a package, whatever else it holds.
    pub fn is_certain(&self) -> bool {
        self.packaging.is_some()
    }

    /// As in "a wheel".
    pub fn package(&self) -> Option<&'static str> {
        let is_project = self.project_depth.is_some_and(|depth| self.report_depth.is_none_or(|report| report > depth));
        self.packaging.or((is_project && self.has_source && !self.has_results).then_some("a source archive"))
    }
}
