//! The ways in which a public method gets at the ledger.
//!
//! | Method | Takes in edits | Lock | Can record |
//! |---|---|---|---|
//! | `query`, `inspect` | no | no | no |
//! | `inspect_after_edits` | yes | only if there are edits | only those |
//! | `record`, `transact` | yes | yes | yes |

mod access;
mod inputs;
mod receipt;
mod writing;

pub use inputs::Inputs;
pub use receipt::Receipt;
pub use writing::Transaction;
