//! Places that tell who built a release, and on which network.

use super::placeholder::is_placeholder;
use super::{Class, Extent, Rule, run, run_back, starts_word};
use crate::base::text::{from, upto};

pub static RULES: &[Rule] = &[
    Rule {
        name: "home-path",
        class: Class::Location,
        anchors: &["/home/", "Users", "\\users", "\\USERS"],
        extent: home_path,
    },
    Rule {
        name: "private-host",
        class: Class::Location,
        anchors: &[".internal", ".local", ".INTERNAL", ".LOCAL"],
        extent: private_host,
    },
];

fn is_slash(byte: u8) -> bool {
    byte == b'/' || byte == b'\\'
}

fn in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"._-".contains(&byte) || !byte.is_ascii()
}

fn home_path(before: &[u8], text: &[u8]) -> Option<Extent> {
    let slashes = if text.starts_with(b"Users") { run_back(before, is_slash).len() } else { 0 };
    let folder = if text.starts_with(b"/home/") { 5 } else { 5 + usize::from(!text.starts_with(b"Users")) };
    let lead = upto(before, before.len() - slashes);
    let separator = run(from(text, folder), is_slash).len();
    let rest = from(text, folder + separator);
    let windows = matches!(lead.strip_suffix(b"\\").unwrap_or(lead), [.., drive, b':'] if drive.is_ascii_alphabetic())
        && !text.starts_with(b"/home/");
    let user = run(upto(rest, 256), |byte| {
        in_name(byte) || byte == b'@' || ((windows || text.starts_with(b"Users")) && b" ~'".contains(&byte))
    });
    let into_home = separator > 0 && !user.is_empty() && rest.get(user.len()).copied().is_some_and(is_slash);
    let rooted = text.starts_with(b"/") || from(before, lead.len()).starts_with(b"/");
    if !into_home || !(windows || (rooted && begins_path(lead))) || is_placeholder(user) {
        return None;
    }
    let path = run(upto(from(rest, user.len()), 1024), |byte| byte > b' ' && !b"\"'<>".contains(&byte));
    Some(Extent { back: slashes, forward: folder + separator + user.len() + path.len() })
}

/// Whether an absolute path begins after `before`, rather than a part of a URL or of a relative path.
fn begins_path(before: &[u8]) -> bool {
    let word = run_back(before, |byte| byte > b' ' && !b"\"'<>(),;=".contains(&byte));
    if let Some(scheme) = memchr::memmem::rfind(word, b"://") {
        return upto(word, scheme).ends_with(b"file") || word.ends_with(b"://");
    }
    let mounts: [&[u8]; 8] =
        [b"/var", b"/usr", b"/export", b"/System/Volumes/Data", b"-I", b"-L", b"-isystem", b"-iquote"];
    let drive = matches!(word, [mount @ .., b'/', _] if [&b""[..], b"/mnt", b"/cygdrive"].contains(&mount));
    // An accented letter ends a folder's name. A quotation mark or a Chinese word, which are longer, need no space after them.
    let relative = matches!(word, [.., b'.' | b'}' | b'*' | b'~'] | [.., 0xC3..=0xDF, _]);
    drive || mounts.contains(&word) || word.ends_with(b"../..") || (starts_word(before) && !relative)
}

fn private_host(before: &[u8], text: &[u8]) -> Option<Extent> {
    let ending = if upto(text, 6).eq_ignore_ascii_case(b".local") { 6 } else { 9 };
    let ends_here = match from(text, ending) {
        [b'.', next, ..] => !next.is_ascii_alphanumeric() && !b"*_$".contains(next),
        [next, ..] => !next.is_ascii_alphanumeric() && !b"_-(".contains(next),
        [] => true,
    };
    let host = run_back(before, |byte| in_name(byte) && byte.is_ascii());
    let lead = upto(before, before.len() - host.len());
    let dotfile = host.starts_with(b".") && !lead.ends_with(b"*");
    let file_name = run_back(lead, is_slash).len() == 1;
    let packages: [&[u8]; 6] = [b"com", b"org", b"java", b"javax", b"jdk", b"sun"];
    let package = packages.contains(&run(host, |byte| byte != b'.'));
    let named = host.last().is_some_and(u8::is_ascii_alphanumeric);
    (ends_here && named && !dotfile && !file_name && !package).then_some(Extent { back: host.len(), forward: ending })
}
