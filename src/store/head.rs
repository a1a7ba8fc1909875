//! The last event that this store acknowledged in each of its chains, and how many it has received.
//!
//! Both are written after their events are synced, so they never run ahead of an undamaged log.

use std::fs::{File, OpenOptions};
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::layout::{HEAD_EXTENSION, Layout};
use super::record_file::{read_record, write_record};
use crate::disk::{self, FileFacts};
use crate::event::{ChainId, Event, Hash};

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
    /// The readable heads among these files of the log's folder.
    pub fn read_all(layout: &Layout, names: &[String]) -> Vec<Self> {
        names
            .iter()
            .filter_map(|name| ChainId::from_hex(name.strip_suffix(HEAD_EXTENSION)?))
            .filter_map(|chain| Self::read(layout, chain))
            .collect()
    }

    fn read(layout: &Layout, chain: ChainId) -> Option<Self> {
        let path = layout.head(chain);
        let record = read_record(&path)?;

        let mut parts = record.split(' ');
        let seq = parts.next()?.parse().ok()?;
        let hash = Hash::from_hex(parts.next()?)?;
        let writer = Hash::from_hex(parts.next()?)?;

        Some(Self {
            tip: Tip { chain, seq, hash },
            writer,
            path,
        })
    }

    /// Whether this very file, at this path, was written by a store that may extend the chain.
    pub fn is_ours(&self) -> bool {
        FileFacts::at(&self.path).is_ok_and(|file| writer_of(&self.path, &file) == self.writer)
    }

    /// Notes that the chain now ends at `tip`, and is ours to extend.
    pub fn acknowledge(layout: &Layout, tip: Tip) -> io::Result<Self> {
        let path = layout.head(tip.chain);
        let file = open_to_write(&path)?;
        let writer = writer_of(&path, &FileFacts::of(&file)?);

        write_head(&file, tip, writer)?;
        Ok(Self { tip, writer, path })
    }

    /// Ends the chain at `tip`: later events go into a new one.
    pub fn retire(&mut self, tip: Tip) -> io::Result<()> {
        self.tip = tip;
        self.writer = Hash::default();
        write_head(&open_to_write(&self.path)?, self.tip, self.writer)
    }
}

fn open_to_write(path: &Path) -> io::Result<File> {
    disk::open_or_create(path, OpenOptions::new().write(true))
}

fn write_head(file: &File, tip: Tip, writer: Hash) -> io::Result<()> {
    write_record(file, &format!("{:016} {} {writer}", tip.seq, tip.hash))
}

fn writer_of(path: &Path, file: &FileFacts) -> Hash {
    Hash::of(format!("{} {}", path.display(), file.identity))
}

/// How many events the store says that it has received.
pub fn received_count(layout: &Layout) -> u64 {
    read_record(&layout.received_count())
        .and_then(|count| count.parse().ok())
        .unwrap_or(0)
}

pub fn set_received_count(layout: &Layout, count: u64) -> io::Result<()> {
    let file = open_to_write(&layout.received_count())?;
    write_record(&file, &format!("{count:016}"))
}
