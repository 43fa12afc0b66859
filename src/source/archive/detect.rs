//! Tells archives from other files, by their names and by their first bytes.

use super::codec::Codec;
use super::tar;
use crate::util::text::{from, upto};

/// How many bytes [`Format::of`] needs, which is the length of a tar header.
pub const HEAD_BYTES: u64 = 512;

/// Endings of names that promise several files. Packages such as `.jar` and `.whl` are left out, since they are
/// what a release ships, not what it is shipped in.
const ARCHIVE_ENDINGS: [&str; 18] = [
    "zip", "zipx", "tar", "tgz", "taz", "tzst", "txz", "tbz", "tbz2", "tb2", "tz2", "tlz", "tlz4", "tzo", "tz", "7z",
    "rar", "cpio",
];

const PACKAGE_ENDINGS: [&str; 24] = [
    "jar", "war", "ear", "aar", "apk", "aab", "ipa", "whl", "egg", "conda", "nupkg", "snupkg", "vsix", "gem", "crate",
    "xpi", "epub", "docx", "xlsx", "pptx", "odt", "ods", "odp", "svgz",
];

/// Endings of names that promise one compressed stream, which may or may not be a tar.
const COMPRESSION_ENDINGS: [&str; 13] =
    ["gz", "gzip", "zst", "zstd", "xz", "bz2", "bzip2", "lz", "lz4", "lzma", "lzo", "z", "br"];

#[derive(Clone, Copy)]
pub enum Format {
    Zip,
    Tar,
    Compressed(Codec),
    /// An archive of several files that we can only name.
    OtherArchive(&'static str),
    /// A compression that we can only name.
    OtherCompression(&'static str),
}

impl Format {
    pub fn of(head: &[u8]) -> Option<Self> {
        // Some signatures are printable, and a line of text may begin with one. Text has no zero byte.
        let is_binary = head.contains(&0);
        Some(match head {
            // A tar begins with the name of its first member, which could look like any signature below.
            _ if is_binary && tar::is_header(head) => Self::Tar,
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Self::Zip,
            [0x1F, 0x8B, ..] => Self::Compressed(Codec::Gzip),
            [0x28, 0xB5, 0x2F, 0xFD, ..] | [0x50..=0x5F, 0x2A, 0x4D, 0x18, ..] => Self::Compressed(Codec::Zstd),
            [0xFD, b'7', b'z', b'X', b'Z', 0, ..] => Self::Compressed(Codec::Xz),
            [b'B', b'Z', b'h', b'1'..=b'9', rest @ ..] if starts_bzip2_block(rest) => Self::Compressed(Codec::Bzip2),
            // A tar whose first header is damaged or cut short still has this word in it.
            _ if is_binary
                && (from(head, 257).starts_with(b"ustar\0") || from(head, 257).starts_with(b"ustar  \0")) =>
            {
                Self::Tar
            }
            [b'P', b'K', 7, 8, ..] => Self::OtherArchive("split zip"),
            [b'7', b'z', 0xBC, 0xAF, 0x27, 0x1C, ..] => Self::OtherArchive("7z"),
            [b'R', b'a', b'r', b'!', 0x1A, 7, ..] => Self::OtherArchive("rar"),
            _ if is_binary && starts_cpio(head) => Self::OtherArchive("cpio"),
            [0x04, 0x22, 0x4D, 0x18, ..] | [0x02, 0x21, 0x4C, 0x18, ..] => Self::OtherCompression("lz4"),
            [b'L', b'Z', b'I', b'P', 0 | 1, ..] => Self::OtherCompression("lzip"),
            [0x89, b'L', b'Z', b'O', 0, ..] => Self::OtherCompression("lzop"),
            [0x5D, 0, 0, _, _, _, _, _, _, _, _, 0, 0, 0, ..] | [0x5D, 0, 0, _, _, 0xFF, 0xFF, 0xFF, 0xFF, ..] => {
                Self::OtherCompression("lzma")
            }
            [0x1F, 0x9D, ..] => Self::OtherCompression("compress (.Z)"),
            _ => return None,
        })
    }
}

/// Names a package or a disk image. These are what a release ships, so they have no [`Format`], and are named only
/// when the caller asks us to open one.
pub fn package_name(head: &[u8]) -> Option<&'static str> {
    const SIGNATURES: [(&[u8], &str); 6] = [
        (b"!<arch>\ndebian-binary", "a Debian package"),
        (b"!<arch>\n", "an ar archive"),
        (b"\xED\xAB\xEE\xDB", "an RPM package"),
        (b"xar!\0", "a xar archive"),
        (b"MSCF\0\0\0\0", "a Windows cabinet"),
        (b"MSWIM\0\0\0", "a Windows image"),
    ];
    SIGNATURES.iter().find(|(signature, _)| head.starts_with(signature)).map(|(_, name)| *name)
}

/// Whether these bytes begin a block of bzip2, or end a stream that has none.
fn starts_bzip2_block(bytes: &[u8]) -> bool {
    bytes.starts_with(b"1AY&SY") || bytes.starts_with(b"\x17\x72\x45\x38\x50\x90")
}

/// The signatures of cpio are short, and a digest could begin with one, so more of the header is checked.
fn starts_cpio(head: &[u8]) -> bool {
    let is_in_radix = |length, radix| upto(head, length).iter().all(|byte| char::from(*byte).is_digit(radix));
    match head {
        [b'0', b'7', b'0', b'7', b'0', b'7', ..] => is_in_radix(76, 8),
        // The field at 94 is the length of the name.
        [b'0', b'7', b'0', b'7', b'0', b'1' | b'2', ..] => is_in_radix(110, 16) && from(head, 94).starts_with(b"00000"),
        // In the binary format, the field at 20 is the length of the name at 26, with the zero that ends it.
        [0xC7, 0x71, ..] => match (from(head, 20), memchr::memchr(0, from(head, 26))) {
            ([low, high, ..], Some(length)) => usize::from(u16::from_le_bytes([*low, *high])) == length + 1,
            _ => false,
        },
        _ => false,
    }
}

/// Whether the name promises an archive of several files, in any letter case.
pub fn has_archive_name(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let mut endings = name.rsplit('.').take(name.matches('.').count());
    endings.find(|ending| !COMPRESSION_ENDINGS.contains(ending)).is_some_and(|ending| ARCHIVE_ENDINGS.contains(&ending))
}

/// Whether the name promises a package or one compressed file. These begin as archives do, but are no place for evidence.
pub fn has_package_name(name: &str) -> bool {
    let lower_case = name.to_ascii_lowercase();
    let is_package = lower_case.rsplit_once('.').is_some_and(|(_, ending)| PACKAGE_ENDINGS.contains(&ending));
    // One compressed file keeps its own ending, as `build.log.gz` does.
    let is_one_file = has_compressed_name(name) && name.matches('.').count() > 1 && !has_archive_name(name);
    is_package || is_one_file
}

/// Whether the name promises a compressed stream, of a tar or of anything else.
pub fn has_compressed_name(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    name.rsplit_once('.').is_some_and(|(_, ending)| COMPRESSION_ENDINGS.contains(&ending))
}
