//! What a value keeps on the heap.

use std::collections::HashMap;
use std::num::NonZeroU32;
use std::sync::Arc;

pub trait Held {
    /// The bytes that it keeps beside its own size.
    fn held(&self) -> usize;

    /// What it takes in a list.
    fn kept(&self) -> usize {
        size_of_val(self) + self.held()
    }
}

/// Counts every field of these structs. It does not compile if a field is left out.
macro_rules! held_by_fields {
    ($($type:ident { $($field:ident),* $(,)? })*) => {$(
        impl $crate::util::held::Held for $type {
            fn held(&self) -> usize {
                let Self { $($field),* } = self;
                0 $(+ $crate::util::held::Held::held($field))*
            }
        }
    )*};
}

/// It only compiles for a type that can be copied, and such a type owns nothing.
macro_rules! holds_nothing {
    ($($type:ty),* $(,)?) => {$(
        impl $crate::util::held::Held for $type {
            fn held(&self) -> usize {
                let _: Self = *self;
                0
            }
        }
    )*};
}

pub(crate) use {held_by_fields, holds_nothing};

holds_nothing!(bool, u8, u32, u64, usize, f64, NonZeroU32, &'static str);

/// An allocator adds a header and rounds up, so a text of three bytes takes 32.
fn block(bytes: usize) -> usize {
    if bytes == 0 { 0 } else { (bytes + 8).next_multiple_of(16).max(32) }
}

impl Held for str {
    fn held(&self) -> usize {
        0
    }
}

impl Held for String {
    fn held(&self) -> usize {
        block(self.capacity())
    }
}

impl<T: Held> Held for [T] {
    fn held(&self) -> usize {
        self.iter().map(T::held).sum()
    }
}

impl<T: Held> Held for Vec<T> {
    fn held(&self) -> usize {
        // The end of a long list that was never written to takes no memory.
        const SPARE: usize = 4096;
        let (used, all) = (size_of_val(self.as_slice()), self.capacity() * size_of::<T>());
        block(all.min(used + SPARE)) + self.as_slice().held()
    }
}

impl<T: Held + ?Sized> Held for Box<T> {
    fn held(&self) -> usize {
        block(size_of_val(&**self)) + T::held(self)
    }
}

/// Each owner answers for its share.
impl<T: Held + ?Sized> Held for Arc<T> {
    fn held(&self) -> usize {
        (block(2 * size_of::<usize>() + size_of_val(&**self)) + T::held(self)).div_ceil(Self::strong_count(self))
    }
}

impl<T: Held> Held for Option<T> {
    fn held(&self) -> usize {
        self.as_ref().map_or(0, T::held)
    }
}

impl<A: Held, B: Held> Held for (A, B) {
    fn held(&self) -> usize {
        self.0.held() + self.1.held()
    }
}

impl<K: Held, V: Held> Held for HashMap<K, V> {
    fn held(&self) -> usize {
        let of_entries: usize = self.iter().map(|(key, value)| key.held() + value.held()).sum();
        block(self.capacity() * (size_of::<(K, V)>() + 1)) + of_entries
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn small_texts_take_whole_blocks_and_shared_ones_count_once() {
        let texts: Vec<Box<str>> = vec!["a".into(), "b".repeat(25).into()];
        assert_eq!(texts.held(), 48 + 32 + 48);
        let shared: Arc<str> = "c".repeat(1000).into();
        let owners = [shared.clone(), shared];
        assert_eq!(owners.held(), 1024);
    }
}
