//! What stays of a finding's message when the code around it is edited or moved.

use std::hash::{DefaultHasher, Hash, Hasher};

/// A hash of the message without its numbers, and without the path of the finding's own file.
pub fn hash<'a>(message: impl Iterator<Item = &'a str>, path: &str) -> u64 {
    // A path such as `a` or `.` would also take letters and full stops out of the sentence.
    let path = if path.len() > 2 && path.contains(['.', '/']) { path } else { "\0" };
    let mut hasher = DefaultHasher::new();
    for mut rest in message.flat_map(|part| part.split(path)) {
        while let Some((words, after)) = around_first_number(rest) {
            words.hash(&mut hasher);
            rest = after;
        }
        rest.hash(&mut hasher);
    }
    hasher.finish()
}

/// `1,024` and `3.0.1` are one number each. The digits in `sha1` or `value_2` belong to a name.
fn around_first_number(text: &str) -> Option<(&str, &str)> {
    let bytes = text.as_bytes();
    let is_digit = |at: usize| bytes.get(at).is_some_and(u8::is_ascii_digit);
    let is_in_name = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let start = (0..bytes.len()).find(|at| is_digit(*at) && !bytes.get(at.wrapping_sub(1)).is_some_and(is_in_name))?;
    let mut end = start;
    while is_digit(end) || (matches!(bytes.get(end), Some(b'.' | b',')) && is_digit(end + 1)) {
        end += 1;
    }
    Some((text.get(..start)?, text.get(end..)?))
}
