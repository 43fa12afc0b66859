//! The trailers of a commit message, as git-interpret-trailers(1) finds them.

/// The keys and values of the last paragraph. It must not be the subject, and must be all trailers,
/// or a quarter trailers with one that git itself writes.
pub fn trailers(message: &str) -> Vec<(&str, String)> {
    let lines: Vec<_> = message.trim().lines().collect();
    let Some(block) = lines.iter().rposition(|line| line.trim().is_empty()).and_then(|blank| lines.get(blank + 1..))
    else {
        return Vec::new();
    };
    let (mut found, mut others, mut continues): (Vec<(&str, String)>, usize, bool) = Default::default();
    for line in block.iter().filter(|line| !line.starts_with('#')) {
        let is_key =
            |key: &str| !key.is_empty() && key.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
        match (found.last_mut(), line.split_once(':').filter(|(key, _)| is_key(key.trim_end()))) {
            (Some((_, value)), _) if continues && line.starts_with([' ', '\t']) => value.extend([" ", line.trim()]),
            (_, trailer) => {
                found.extend(trailer.map(|(key, value)| (key.trim_end(), value.trim().to_owned())));
                continues = trailer.is_some();
                others += usize::from(!continues && !line.starts_with(PICKED));
            }
        }
    }
    let by_git = block.iter().any(|line| line.starts_with("Signed-off-by: ") || line.starts_with(PICKED));
    if others == 0 || (by_git && found.len() * 3 >= others) { found } else { Vec::new() }
}

const PICKED: &str = "(cherry picked from commit ";
