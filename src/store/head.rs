//! The last event that this store acknowledged in each of its chains.
//!
//! A head is written after its event is synced, so it never runs ahead of an undamaged log.

use std::fs::{self, OpenOptions};
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::disk;
use crate::event::{ChainId, Event, Hash};

pub const EXTENSION: &str = ".head";

/// The end of a chain.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tip {
    pub chain: ChainId,
    pub seq: u64,
    pub hash: Hash,
}

impl Tip {
    pub fn of(event: &Event) -> Self {
        Self {
            chain: event.header().chain,
            seq: event.header().seq,
            hash: event.hash(),
        }
    }

    /// Whether a log that ends here holds the `acknowledged` event.
    pub fn covers(&self, acknowledged: &Self) -> bool {
        self.chain == acknowledged.chain
            && (self.seq > acknowledged.seq || self.hash == acknowledged.hash)
    }
}

pub struct Head {
    pub tip: Tip,
    /// Who may extend the chain: it differs in a copy of the store, and is zero once nobody may.
    writer: Hash,
    path: PathBuf,
}

impl Head {
    /// The readable heads among the files of the log folder.
    pub fn read_all(log_dir: &Path, names: &[String]) -> Vec<Self> {
        let read = |name: &String| {
            let chain = ChainId::from_hex(name.strip_suffix(EXTENSION)?)?;
            let path = log_dir.join(name);
            let record = disk::read_checked(&path)?;
            let mut parts = record.split(' ');
            let tip = Tip {
                chain,
                seq: parts.next()?.parse().ok()?,
                hash: Hash::from_hex(parts.next()?)?,
            };
            Some(Self {
                tip,
                writer: Hash::from_hex(parts.next()?)?,
                path,
            })
        };
        names.iter().filter_map(read).collect()
    }

    pub fn is_ours(&self) -> bool {
        fs::metadata(&self.path).is_ok_and(|file| writer_of(&self.path, &file) == self.writer)
    }

    pub fn acknowledge(log_dir: &Path, tip: Tip) -> io::Result<()> {
        write(
            &log_dir.join(format!("{}{EXTENSION}", tip.chain)),
            tip,
            true,
        )
    }

    /// Ends the chain at `tip`: later events go into a new one.
    pub fn retire(&self, tip: Tip) -> io::Result<()> {
        write(&self.path, tip, false)
    }
}

fn write(path: &Path, tip: Tip, ours: bool) -> io::Result<()> {
    let file = OpenOptions::new()
        .write(true)
        .create(true)
        .truncate(false)
        .open(path)?;
    let writer = if ours {
        writer_of(path, &file.metadata()?)
    } else {
        Hash::default()
    };
    disk::write_checked(&file, &format!("{:016} {} {writer}", tip.seq, tip.hash))
}

fn writer_of(path: &Path, file: &fs::Metadata) -> Hash {
    Hash::of(format!("{} {}", path.display(), disk::file_identity(file)))
}
