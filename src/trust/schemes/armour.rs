//! Blocks of base64 between `-----BEGIN` and `-----END` lines, as PEM and OpenPGP write them.

use crate::util::text;

const BEGIN: &str = "-----BEGIN ";

pub struct Block<'a> {
    pub line: usize,
    pub label: &'a str,
    /// Absent if the block is damaged or cut short.
    pub bytes: Option<Vec<u8>>,
}

/// The blocks of a text, and whether there is other text around them. A block may be indented, or begin in the middle
/// of a line, as they do in `KEYS` files.
pub fn blocks(text: &str) -> (Vec<Block<'_>>, bool) {
    let mut pieces = text.split(BEGIN);
    let before = pieces.next().unwrap_or_default();
    let (mut blocks, mut has_other_text) = (Vec::new(), !before.trim().is_empty());
    let mut line = before.matches('\n').count() + 1;
    for piece in pieces {
        let (label, rest) = piece.split_once("-----").unwrap_or((piece, ""));
        let (body, after) = rest.split_once(&format!("-----END {label}-----")).unzip();
        has_other_text |= after.is_some_and(|after| !after.trim().trim_matches('\u{feff}').is_empty());
        blocks.push(Block { line, label, bytes: body.and_then(decode) });
        line += piece.matches('\n').count();
    }
    (blocks, has_other_text)
}

/// Skips OpenPGP's headers, and its checksum, which RFC 9580 tells readers to ignore.
fn decode(body: &str) -> Option<Vec<u8>> {
    let lines = body.lines().map(str::trim).skip_while(|line| line.is_empty() || line.contains(':'));
    let base64: String = lines.filter(|line| !(line.len() == 5 && line.starts_with('='))).collect();
    text::base64(base64.as_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_knows_its_line_and_skips_only_a_checksum() {
        let block = |body: &str| format!("-----BEGIN X-----\n{body}\n-----END X-----\n");
        let text = ["AAAA\n=AAAA", "AAAA\n$(id)", "AAAA\n=$(run this)"].map(block).concat();
        let found: Vec<_> = blocks(&text).0.into_iter().map(|block| (block.line, block.bytes)).collect();
        assert_eq!(found, [(1, Some(vec![0; 3])), (5, None), (9, None)]);
    }
}
