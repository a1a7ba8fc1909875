//! Syncing is set union. It is written once, in [`exchange`], over the small [`Remote`] trait.

mod chunk;
mod exchange;
pub mod folder;
pub mod git;
#[cfg(feature = "nats")]
pub mod nats;
pub mod peers;
mod remote;

pub use exchange::{Exchange, Synced};
pub use remote::Remote;
