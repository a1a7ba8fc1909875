//! How far a file's time may lag the clock, since file systems keep time in ticks.

use std::time::Duration;

/// The longest tick of a usual file system.
pub const USUAL_TICK: Duration = Duration::from_millis(20);
/// The tick of the coarsest file system, which is FAT.
pub const COARSEST_TICK: Duration = Duration::from_secs(2);
