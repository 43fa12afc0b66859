//! Links to a commit on GitHub or GitLab. They are built from a remote's host and path alone,
//! so no credential can get into one.

use crate::util::text::percent_encode;

/// The links to a folder and to a file.
pub fn links(remote: &str, commit: &str, folder: &str, file: &str) -> Option<[String; 2]> {
    let (authority, project) = match remote.split_once("://") {
        Some((_, rest)) => rest.split_once('/')?,
        None => remote.split_once(':')?,
    };
    let host = authority.rsplit('@').next()?.split(':').next()?.to_ascii_lowercase();
    let project = project.trim_matches('/');
    let project = project.strip_suffix(".git").unwrap_or(project);
    let is_plain = |text: &str| {
        text.split('/').all(|part| {
            !matches!(part, "" | "..")
                && part.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte))
        })
    };
    let infix = match (host.as_str(), project.split('/').count()) {
        ("github.com", 2) => "",
        (_, 2..) if host.starts_with("gitlab.") => "/-",
        _ => return None,
    };
    if !is_plain(&host) || !is_plain(project) {
        return None;
    }
    let link = |view, path| format!("https://{host}/{project}{infix}/{view}/{commit}/{}", percent_encode(path));
    Some([link("tree", folder), link("blob", file)])
}
