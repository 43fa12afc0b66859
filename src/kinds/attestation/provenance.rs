//! What SLSA provenance says was built, and by whom.

use crate::json::Node;
use crate::model::{Code, Finding, quote};

/// Where provenance names its source outright, in the versions 0.1, 0.2 and 1.
const SOURCES: [&str; 3] = [
    "invocation.configSource",
    "buildDefinition.externalParameters.source",
    "buildDefinition.externalParameters.configSource",
];
const DEPENDENCY_LISTS: [&str; 2] = ["buildDefinition.resolvedDependencies", "materials"];

pub fn check_commit(predicate: Node<'_>, commit: &str) -> Option<Finding> {
    // Where the source is named outright, a dependency at the right commit does not make up for a wrong source.
    let mut commits = commits_of(SOURCES.into_iter().map(|keys| predicate.at(keys)));
    if commits.is_empty() {
        commits = commits_of(DEPENDENCY_LISTS.into_iter().flat_map(|keys| predicate.at(keys).items()));
    }
    if commits.is_empty() {
        commits = commits_of_other_builders(predicate);
    }
    if commits.iter().any(|node| node.str().is_some_and(|id| id.eq_ignore_ascii_case(commit))) {
        return None;
    }
    let (node, found) = match commits.first() {
        Some(other) => (*other, "another"),
        None => (predicate, "none"),
    };
    let message = format!("expected provenance for the manifest's commit {}, found {found}", quote(commit));
    Some(node.finding(Code::SourceCommitMismatch, message))
}

fn commits_of<'a>(sources: impl Iterator<Item = Node<'a>>) -> Vec<Node<'a>> {
    let digests = sources.flat_map(|source| [source.at("digest.gitCommit"), source.at("digest.sha1")]);
    digests.filter(|node| node.exists()).collect()
}

/// BuildKit names the commit among its metadata. GitLab's runner files it under `sha256`, whatever its length.
fn commits_of_other_builders(predicate: Node<'_>) -> Vec<Node<'_>> {
    let mut commits = vec![
        predicate.get("metadata").get("https://mobyproject.org/buildkit@v1#metadata").at("vcs.revision"),
        predicate.at("runDetails.metadata.buildkit_metadata.vcs.revision"),
    ];
    let source = predicate.at("buildDefinition.externalParameters.source").str();
    for dependency in predicate.at("buildDefinition.resolvedDependencies").items() {
        if source.is_some_and(|source| dependency.get("uri").is(source)) {
            commits.push(dependency.at("digest.sha256"));
        }
    }
    commits.push(predicate.at("invocation.configSource.digest.sha256"));
    commits.retain(|node| node.exists());
    commits
}

pub fn builder(predicate: Node<'_>) -> Option<&str> {
    ["runDetails.builder.id", "builder.id", "verifier.id"].into_iter().find_map(|keys| predicate.at(keys).str())
}

pub fn source(predicate: Node<'_>) -> Option<&str> {
    let named = SOURCES.into_iter().map(|keys| predicate.at(keys));
    let first_dependencies = DEPENDENCY_LISTS.into_iter().map(|keys| predicate.at(keys).item(0));
    let workflow = predicate.at("buildDefinition.externalParameters.workflow.repository");
    named.chain([workflow]).chain(first_dependencies).find_map(|source| source.str().or(source.get("uri").str()))
}
