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
    ("Chart.yaml", "a Helm chart"),
    ("oci-layout", "an image"),
    ("layer.tar", "an image"),
    ("info/index.json", "a conda package"),
    (".PKGINFO", "a package of a distribution"),
];

/// A job may upload one of these beside its reports, so it takes source code too to make a source archive.
const OF_A_PROJECT: &[&str] = &[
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
    has_project_file: bool,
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
        self.has_project_file |= OF_A_PROJECT.iter().any(|name| is(name));
        let ending = member.rsplit_once('.').map_or("", |(_, ending)| ending);
        if ending == "class" {
            self.packaging.get_or_insert("a Java archive");
        }
        // The pages of a coverage report come with scripts of their own.
        let is_of_a_page = member.split('/').any(|part| part.contains("cov") || part.contains("report"));
        self.has_source |= SOURCE_ENDINGS.contains(&ending) && !is_of_a_page;
    }

    /// As in "a wheel".
    pub fn package(&self) -> Option<&'static str> {
        self.packaging.or((self.has_project_file && self.has_source).then_some("a source archive"))
    }
}
