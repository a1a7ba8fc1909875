//! The ledger on disk: chains, the lock, recovery, verification and the disposable cache.
//!
//! A [`Store`] is a place, and holds nothing open. There are three ways to use one:
//!
//! - A [`Reader`] answers queries on a [`Snapshot`], and takes no lock.
//! - A [`Rehearsal`] also stages events, which stay in memory. It has no way to commit them.
//! - A [`Writer`] holds the lock for as long as it exists. Only it can commit, and only a commit
//!   gives a [`Durable`]. Giving up the lock consumes it.
//!
//! [`Layout`] names every file that the store makes. Lines are only ever appended, except by a
//! redaction, a repair, or a sync that brings a body which was missing. Those raise the log's
//! generation, which every saved offset is checked against.

mod annex;
mod cache;
mod cache_copy;
mod database;
mod discard;
mod erase;
mod extent;
mod fold;
mod generation;
mod head;
mod layout;
mod lines;
mod listing;
mod load;
mod lock;
mod log_end;
mod log_file;
mod mend;
mod merge;
mod misdated;
mod page_checksums;
mod place;
mod playback;
mod position;
mod postponed;
mod purge;
mod reader;
mod receive;
mod record_file;
mod recovery;
mod restore_points;
mod rewrite;
mod search;
mod sessions;
mod sieve;
mod snapshot;
mod spare;
mod staging;
mod trail_file;
pub mod verify;
mod writer;

pub use annex::{Annexes, Worktree};
pub use cache::{Entry, Selection};
pub use erase::{Eraser, REDACTED};
pub use layout::Layout;
pub use lines::Lines;
pub use lock::Turn;
pub use place::{Location, Store};
pub use playback::Playback;
pub use position::{LogPosition, Scanned};
pub use reader::{Reader, Rehearsal};
pub use record_file::RecordFile;
pub use search::{Corpus, Passage, Row, SearchIndex};
pub use sieve::Sieve;
pub use snapshot::{Cut, Deadline, Snapshot};
pub use staging::{Staging, Unsealed};
pub use trail_file::TrailFile;
pub use writer::{Durable, Writer};
