//! Answers that are functions of a snapshot of the ledger.

pub mod dispatch;
