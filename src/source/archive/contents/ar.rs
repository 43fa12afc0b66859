//! The members of an ar archive, such as a Debian package or a static library.

use super::lookahead::Lookahead;
use super::{Unread, Visitor, plain_member};
use crate::util::limits;
use crate::util::text::{from, upto};

pub const SIGNATURE: &[u8] = b"!<arch>\n";
/// A member whose name lies further into the table of long names goes by its offset there.
const KEPT_NAME_BYTES: u64 = 1024 * 1024;

pub fn each_member(input: &mut Lookahead<'_>, visitor: &mut dyn Visitor) -> Result<(), Unread> {
    input.pass_over(SIGNATURE.len() as u64, visitor)?;
    let mut long_names = Vec::new();
    while !input.peek(1)?.is_empty() {
        let header: [u8; 60] = input.header(visitor)?;
        let size = number(upto(from(&header, 48), 10)).filter(|_| header.ends_with(b"`\n")).ok_or(Unread::Corrupt)?;
        let name = upto(&header, 16).trim_ascii_end();
        if name == b"//" {
            long_names = input.field(size.min(KEPT_NAME_BYTES) as usize, visitor)?;
            input.pass_over(size.saturating_sub(KEPT_NAME_BYTES), visitor)?;
        } else if let Some(length) = name.strip_prefix(b"#1/").and_then(number) {
            // BSD puts a long name before the content, and pads it with zeros.
            let length = length.min(size).min(limits::PATH_BYTES.max);
            let name = input.field(length as usize, visitor)?;
            plain_member(before(0, &name), size - length, input, visitor)?;
        } else {
            let offset = name.strip_prefix(b"/").and_then(number).and_then(|offset| usize::try_from(offset).ok());
            let listed = offset.and_then(|offset| long_names.get(offset..));
            let name = listed.map_or(name, |names| before(b'\n', upto(names, limits::PATH_BYTES.max as usize)));
            plain_member(name.strip_suffix(b"/").unwrap_or(name), size, input, visitor)?;
        }
        input.pass_over(size % 2, visitor)?;
    }
    Ok(())
}

fn number(field: &[u8]) -> Option<u64> {
    std::str::from_utf8(field.trim_ascii()).ok()?.parse().ok()
}

fn before(end: u8, bytes: &[u8]) -> &[u8] {
    upto(bytes, memchr::memchr(end, bytes).unwrap_or(bytes.len()))
}
