//! The line format: one hashed JSON object per event. `ledger-format/README.md` is its specification.

mod header;
mod id;
mod line;
mod months;
mod time;

pub use header::Header;
pub use id::{ChainId, Hash, random_bytes};
pub use line::{Event, LineFault, Order};
pub use time::{Timestamp, parse_age};

/// The line format that this release writes and understands.
pub const FORMAT: u64 = 1;

/// Clocks stay below 2^53, which every JSON reader holds exactly.
pub const MAX_CLOCK: u64 = (1 << 53) - 1;
