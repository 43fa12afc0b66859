//! Tells where anchors stand closer together than they do in real text. Less work is done for each of them there, which
//! bounds the time that a byte can take.

const BYTES_PER_ANCHOR: usize = 64;

#[derive(Default)]
pub struct Crowd {
    /// It grows with each anchor, and shrinks with the text that is passed.
    level: usize,
    latest: usize,
}

impl Crowd {
    /// Counts an anchor, and says whether it stands in a crowd. `burst` anchors in a row are none yet.
    pub fn joined_at(&mut self, place: usize, burst: usize) -> bool {
        let passed = place.saturating_sub(std::mem::replace(&mut self.latest, place));
        let most = burst * BYTES_PER_ANCHOR;
        self.level = (self.level.saturating_sub(passed) + BYTES_PER_ANCHOR).min(2 * most);
        self.level > most
    }

    /// Says that this many bytes have been cut from the start of the text.
    pub fn forget(&mut self, length: usize) {
        self.latest = self.latest.saturating_sub(length);
    }
}
