//! The work that a rule may do. It is counted in bytes handled, so it bounds memory as well as time, and is the same on every machine.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use cel::ExecutionError;

/// One turn of a loop costs at least this.
pub const STEP: u64 = 512;
/// Any value costs this, beside its text.
pub const VALUE: u64 = 64;

const FOR_AN_ITEM: u64 = 500_000 * STEP;
/// Without this, a rule that stays just within its budget would run for hours on a large report.
const FOR_A_RULE: u64 = 20_000_000 * STEP;
const MORE_WITH_EACH_ITEM: u64 = 200 * STEP;

/// What is left for the present item. The functions of the evaluator share it. It is 0 once it has run out.
#[derive(Clone, Debug, Default)]
pub struct Meter(Arc<AtomicU64>);

impl Meter {
    /// The error is the only one that `||`, `&&` and the macros do not pass over.
    pub fn charge(&self, cost: u64) -> Result<(), ExecutionError> {
        let left = self.0.load(Relaxed).saturating_sub(cost);
        self.0.store(left, Relaxed);
        if left == 0 { Err(ExecutionError::Interrupted) } else { Ok(()) }
    }
}

/// What one rule has left for all its items.
pub struct Budget {
    left: u64,
    pub meter: Meter,
}

impl Budget {
    pub fn new() -> Self {
        Self { left: FOR_A_RULE, meter: Meter::default() }
    }

    /// Does the work for one item. The result is absent if the budget has run out.
    pub fn spend<T>(&mut self, work: impl FnOnce(&Meter) -> T) -> Option<T> {
        if self.left == 0 {
            return None;
        }
        self.left = self.left.saturating_add(MORE_WITH_EACH_ITEM);
        let granted = self.left.min(FOR_AN_ITEM);
        self.meter.0.store(granted, Relaxed);
        let (result, rest) = (work(&self.meter), self.meter.0.load(Relaxed));
        // A rule that keeps running out is given up after a few items.
        self.left = self.left.saturating_sub(if rest == 0 { FOR_A_RULE / 5 } else { granted - rest });
        (rest > 0).then_some(result)
    }
}
