//! Places that tell who built a release, and on which network.

use super::byte_set::{ByteSet, URL_SAFE, VISIBLE};
use super::placeholder::is_placeholder;
use super::rule::{Class, Extent, Rule};
use super::{is_one_of, leading, starts_word, trailing};
use crate::util::text::{from, upto};

pub static RULES: &[Rule] = &[
    Rule::new("home-path", Class::Location, &["/home/", "Users", "\\users", "\\USERS", "/users"], home_path)
        .unless(is_runners_home)
        .like("/home/kim/x", "src/home/page/x"),
    Rule::new("private-host", Class::Location, &[".internal", ".local", ".INTERNAL", ".LOCAL"], private_host)
        .like("db.internal", "settings.local.json"),
];

/// The accounts of the hosted runners of GitHub, Azure Pipelines, CircleCI, GitLab, AppVeyor and Semaphore.
const RUNNERS: &[&str] = &[
    "runner",
    "runneradmin",
    "runner~1",
    "vsts",
    "vssadministrator",
    "vssadm~1",
    "circleci",
    "distiller",
    "gitlab",
    "appveyor",
    "semaphore",
];

/// Everybody's builds run in these folders, so they tell nothing.
fn is_runners_home(found: &[u8], _: &[u8]) -> bool {
    let mut parts = found.split(|byte| is_slash(*byte)).filter(|part| !part.is_empty()).skip(1);
    match (parts.next(), parts.next()) {
        (_, Some(b"..")) | (None, _) => false,
        // Travis is also a person's name.
        (Some(b"travis"), Some(b"build")) => true,
        (Some(user), _) => RUNNERS.iter().any(|runner| user.eq_ignore_ascii_case(runner.as_bytes())),
    }
}

fn is_slash(byte: u8) -> bool {
    byte == b'/' || byte == b'\\'
}

const IN_HOST: ByteSet = URL_SAFE.with(b".");
const IN_USER: ByteSet = IN_HOST.with(b"@").union(&ByteSet::after(0x7f));
const IN_PATH: ByteSet = VISIBLE.without(b"\"'<>");

fn home_path(before: &[u8], text: &[u8]) -> Option<Extent> {
    // `Users` is an anchor by itself. The other spellings begin with their slash.
    let (is_linux, is_bare) = (text.starts_with(b"/home/"), text.starts_with(b"Users"));
    let slashes = if is_bare { trailing(before, is_slash).len() } else { 0 };
    let lead = upto(before, before.len() - slashes);
    let on_drive = match lead.strip_suffix(b"\\").unwrap_or(lead) {
        _ if is_linux => false,
        // `route:/users/7/` does not start with a drive letter.
        [word @ .., drive, b':'] => drive.is_ascii_alphabetic() && (!text.starts_with(b"/") || starts_word(word)),
        [mount @ .., b'/', _] => mount.ends_with(b"/mnt") && text.starts_with(b"/"),
        _ => false,
    };
    let is_rooted = || (is_linux || from(before, lead.len()).starts_with(b"/")) && begins_path(lead);
    let folder = if is_linux || is_bare { 5 } else { 6 };
    let separator = leading(from(text, folder), is_slash).len();
    let rest = from(text, folder + separator);
    let user = if is_linux { &IN_USER } else { const { &IN_USER.with(b" ~'") } }.leading(upto(rest, 256));
    let into_home = separator > 0 && rest.get(user.len()).copied().is_some_and(is_slash);
    if !into_home || !(on_drive || is_rooted()) || is_placeholder(user) {
        return None;
    }
    let path = IN_PATH.leading(upto(from(rest, user.len()), 1024));
    Some(Extent { back: slashes, forward: folder + separator + user.len() + path.len() })
}

/// Whether an absolute path begins after `before`, rather than a part of a URL or of a relative path.
fn begins_path(before: &[u8]) -> bool {
    let word = const { IN_PATH.without(b"(),;=") }.trailing(before);
    if let Some(scheme) = memchr::memrchr_iter(b':', word).find(|at| from(word, *at).starts_with(b"://")) {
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
        [b'.', next, ..] => !next.is_ascii_alphanumeric() && !is_one_of(*next, b"*_$"),
        [next, ..] => !next.is_ascii_alphanumeric() && !is_one_of(*next, b"_-("),
        [] => true,
    };
    if !ends_here {
        return None;
    }
    let host = IN_HOST.trailing(before);
    let lead = upto(before, before.len() - host.len());
    let dotfile = host.starts_with(b".") && !lead.ends_with(b"*");
    let file_name = trailing(lead, is_slash).len() == 1;
    let packages: [&[u8]; 6] = [b"com", b"org", b"java", b"javax", b"jdk", b"sun"];
    let package = packages.contains(&leading(host, |byte| byte != b'.'));
    let named = host.last().is_some_and(u8::is_ascii_alphanumeric);
    if !named || dotfile || file_name || package {
        return None;
    }
    Some(Extent { back: host.len(), forward: ending })
}
