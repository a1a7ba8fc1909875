//! A number that every rewrite of the log raises, so that an offset from before it is never used.
//!
//! It is raised twice, before the file is replaced and after. The first raise voids the offsets
//! that were saved earlier, even if we crash straight after the rename. The second voids those that
//! someone took from the old file in between.

use std::io;

use super::layout::Layout;

/// The generation now. A log that was never rewritten has no record of it, and is at zero.
pub fn current(layout: &Layout) -> u64 {
    layout.generation().load().unwrap_or(0)
}

/// The caller holds the lock.
pub fn raise(layout: &Layout) -> io::Result<()> {
    let next = current(layout).wrapping_add(1);
    layout.generation().save_durably(&next)
}
