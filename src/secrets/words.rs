//! Tells words that are run together from random characters, by which letters follow each other.

/// For each letter from `a` to `z`, those that often follow it in English and in code.
#[rustfmt::skip]
const FOLLOWERS: [&str; 26] = [
    "bcdgilmnprstuvy", "aeilouy", "aehiklortu", "aeiou", "acdeflmnpqrstvwxy", "aefioru", "ehinr", "aeiot",
    "acdefglmnoprstvz", "es", "ei", "adeilostuy", "abeimopy", "acdegiostuv", "cdfklmnoprstuvw", "aeiloprtu", "u",
    "adeimorstvy", "acehiopstuw", "aehiorstuy", "bcelmnprst", "aei", "aehio", "pt", "ps", "e",
];

/// The same as a bit for each follower.
#[expect(clippy::indexing_slicing, reason = "the compiler runs it")]
const FOLLOWER_BITS: [u32; 26] = {
    let (mut table, mut letter) = ([0; 26], 0);
    while letter < table.len() {
        let mut followers = FOLLOWERS[letter].as_bytes();
        while let [follower, rest @ ..] = followers {
            table[letter] |= 1 << (*follower - b'a');
            followers = rest;
        }
        letter += 1;
    }
    table
};

fn is_common(first: u8, second: u8) -> bool {
    let followers = FOLLOWER_BITS.get(usize::from(first.to_ascii_lowercase().wrapping_sub(b'a')));
    second.is_ascii_lowercase() && followers.is_some_and(|followers| followers >> (second - b'a') & 1 == 1)
}

/// Of a hundred pairs of neighbours, how many could lie within a word, an acronym or a number, or at a separator.
/// Names have about 80, and random text has about 30.
pub fn percent_in_words(text: &[u8]) -> usize {
    let is_in_word = |[first, second]: &&[u8; 2]| {
        is_common(*first, *second)
            || (first.is_ascii_uppercase() && second.is_ascii_uppercase())
            || (first.is_ascii_digit() && second.is_ascii_digit())
            || matches!([first, second], [b'_' | b'.', _] | [_, b'_' | b'.'])
    };
    100 * text.array_windows().filter(is_in_word).count() / text.len().saturating_sub(1).max(1)
}
