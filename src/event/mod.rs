//! The line format: one hashed JSON object per event. `ledger-format/README.md` is its
//! specification.

mod header;
mod id;
mod line;
mod months;
mod spoken_time;
mod time;
mod written_time;

pub use header::{FORMAT, Header, MAX_CLOCK};
pub use id::{ChainId, Hash, random_bytes};
pub use line::{Event, LineFault, Order};
pub use time::{Timestamp, parse_age};
