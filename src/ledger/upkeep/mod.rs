//! The public methods that look after the ledger itself.

mod checkpoint;
mod diagnosis;
mod purge;
mod redact;
mod redactions_received;
mod repair;

pub use checkpoint::SignedCheckpoint;
pub use redact::Redaction;
pub use repair::Repair;
