//! How long a search may go on.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

/// Finding and opening a file takes about as long as searching this many bytes.
const BYTES_PER_ENTRY: u64 = 16 << 10;

/// A deadline, and an amount of reading. Unlike time, the amount is the same on a busy machine.
pub struct Allowance {
    deadline: Instant,
    bytes: u64,
    spent: AtomicU64,
}

impl Allowance {
    pub fn new(deadline: Instant, bytes: u64) -> Self {
        Self {
            deadline,
            bytes,
            spent: AtomicU64::new(0),
        }
    }

    pub fn spend_on_entry(&self) {
        self.spend(BYTES_PER_ENTRY);
    }

    pub fn spend(&self, bytes: u64) {
        self.spent.fetch_add(bytes, Ordering::Relaxed);
    }

    pub fn is_used_up(&self) -> bool {
        self.spent.load(Ordering::Relaxed) > self.bytes || Instant::now() >= self.deadline
    }
}
