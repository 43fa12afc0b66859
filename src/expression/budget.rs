//! The work that a rule may do. It is counted in bytes handled, so it bounds memory as well as time, and is the same on every machine.

use std::cell::Cell;

use cel::ExecutionError;

/// One turn of a loop costs at least this.
pub const STEP: u64 = 512;
/// Any value costs this, beside its text.
pub const VALUE: u64 = 64;

const FOR_AN_ITEM: u64 = 500_000 * STEP;
/// Without this, a rule that stays just within its budget would run for hours on a large report.
const FOR_A_RULE: u64 = 20_000_000 * STEP;
const MORE_WITH_EACH_ITEM: u64 = 200 * STEP;

thread_local! {
    /// The crate gives a function no state of its own. It is absent once it has run out.
    static LEFT: Cell<Option<u64>> = const { Cell::new(None) };
}

/// The error is the only one that `||`, `&&` and the macros do not pass over.
pub fn charge(cost: u64) -> Result<(), ExecutionError> {
    LEFT.set(LEFT.get().and_then(|left| left.checked_sub(cost)));
    LEFT.get().map(drop).ok_or(ExecutionError::Interrupted)
}

/// What one rule has left for all its items.
pub struct Budget(u64);

impl Budget {
    pub fn new() -> Self {
        Self(FOR_A_RULE)
    }

    /// Does the work for one item. The result is absent if the budget has run out.
    pub fn spend<T>(&mut self, work: impl FnOnce() -> T) -> Option<T> {
        if self.0 == 0 {
            return None;
        }
        self.0 = self.0.saturating_add(MORE_WITH_EACH_ITEM);
        let granted = self.0.min(FOR_AN_ITEM);
        LEFT.set(Some(granted));
        let (result, left) = (work(), LEFT.take());
        // A rule that keeps running out is given up after a few items.
        self.0 = self.0.saturating_sub(left.map_or(FOR_A_RULE / 5, |left| granted - left));
        left.map(|_| result)
    }
}
