//! What a sync needs of a place that holds events.

use super::chunk::{Arrival, Chunk};
use crate::error::Result;

/// A place that holds events. Its position says how much of it we have seen, in a form of its own.
pub trait Remote {
    /// Reaches the remote and goes to a position saved earlier, or with an empty one, to its start.
    /// False means that it has lost something since, and is at its start.
    fn open(&mut self, position: &str) -> Result<bool>;

    /// The next arrival, beyond which the position then lies.
    fn next(&mut self) -> Result<Option<Arrival>>;

    /// Stores the chunks, all of which are safe there once this returns.
    fn publish(&mut self, chunks: &[Chunk]) -> Result<()>;

    fn position(&self) -> String;
}
