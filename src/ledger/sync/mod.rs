//! Syncing with other machines: when asked, and unasked with remotes that were synced with by hand.

mod by_hand;
mod remotes;
mod request;
mod round;
mod unasked;

pub use request::{SyncDirection, SyncRequest};
