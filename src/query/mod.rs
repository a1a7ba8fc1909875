//! Questions put to a snapshot of the ledger.
//!
//! A query is a function of a `Snapshot`, and of the `Project` where it must look at files. It
//! records nothing and takes no lock, so it can be run again if the cache lets it down.

pub mod dispatch;
pub mod handoff;
pub mod roles;
