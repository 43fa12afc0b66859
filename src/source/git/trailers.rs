//! The trailers of a commit message, as git-interpret-trailers(1) finds them.

const CHERRY_PICKED: &str = "(cherry picked from commit ";

/// The keys and values of the last paragraph. It must not be the subject, and must be all trailers,
/// or a quarter trailers with one that git itself writes.
pub fn trailers(message: &str) -> Vec<(&str, String)> {
    let lines: Vec<_> = message.trim().lines().collect();
    let Some(blank) = lines.iter().rposition(|line| line.trim().is_empty()) else { return Vec::new() };
    let paragraph = lines.get(blank + 1..).unwrap_or_default();
    let mut found: Vec<(&str, String)> = Vec::new();
    let mut other_lines = 0;
    let mut after_trailer = false;
    for line in paragraph.iter().filter(|line| !line.starts_with('#')) {
        if after_trailer && line.starts_with([' ', '\t']) {
            // An indented line continues the value above it.
            if let Some((_, value)) = found.last_mut() {
                value.push(' ');
                value.push_str(line.trim());
            }
        } else if let Some((key, value)) = split_trailer(line) {
            found.push((key, value.to_owned()));
            after_trailer = true;
        } else {
            after_trailer = false;
            if !line.starts_with(CHERRY_PICKED) {
                other_lines += 1;
            }
        }
    }
    let has_one_by_git =
        paragraph.iter().any(|line| line.starts_with("Signed-off-by: ") || line.starts_with(CHERRY_PICKED));
    if other_lines == 0 || (has_one_by_git && found.len() * 3 >= other_lines) { found } else { Vec::new() }
}

fn split_trailer(line: &str) -> Option<(&str, &str)> {
    let (key, value) = line.split_once(':')?;
    let key = key.trim_end();
    let is_key = !key.is_empty() && key.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
    if is_key { Some((key, value.trim())) } else { None }
}
