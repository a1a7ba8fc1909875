//! The files of the log at one moment.

use std::path::PathBuf;

use super::generation;
use super::head::Head;
use super::layout::{EVENTS_EXTENSION, Layout};
use super::log_file::LogFile;
use super::spare::SpareState;
use crate::disk;
use crate::error::{IoContext, Result};

pub struct Listing {
    pub files: Vec<LogFile>,
    pub heads: Vec<Head>,
    pub generation: u64,
    /// True if some files are read from the spare or an annex, and belong in the log.
    pub is_scattered: bool,
    pub spare: SpareState,
    /// The store whose generation that is.
    home: Layout,
}

impl Listing {
    /// A listing with no files yet. The generation is read first, so that a rewrite of any file
    /// that is added later shows in it.
    pub fn begin(home: &Layout) -> Self {
        Self {
            files: Vec::new(),
            heads: Vec::new(),
            generation: generation::current(home),
            is_scattered: false,
            spare: SpareState::Whole,
            home: home.clone(),
        }
    }

    /// Adds the file, if it is one of events and is still there.
    pub fn add(&mut self, name: String, path: PathBuf) -> Result<()> {
        self.files.extend(log_file(name, path)?);
        Ok(())
    }

    /// As [`add`](Self::add), for a file of another folder. `label` keeps its name apart from ours.
    pub fn add_borrowed(&mut self, label: &str, path: PathBuf) -> Result<()> {
        let name = format!("{label}/{}", path.file_name().unwrap_or_default().display());
        if let Some(file) = log_file(name, path)? {
            self.files.push(LogFile {
                is_borrowed: true,
                ..file
            });
        }
        Ok(())
    }

    pub fn file_named(&self, name: &str) -> Option<&LogFile> {
        self.files.iter().find(|file| file.name() == name)
    }

    /// Whether no file has been rewritten, moved or removed since it was listed. Whoever reads
    /// without the lock asks this afterwards, and otherwise must not trust what they read.
    pub fn is_current(&self) -> bool {
        self.files.iter().all(LogFile::is_in_place)
            && generation::current(&self.home) == self.generation
    }
}

fn log_file(name: String, path: PathBuf) -> Result<Option<LogFile>> {
    if !name.ends_with(EVENTS_EXTENSION) {
        return Ok(None);
    }

    let metadata = disk::unless_missing(disk::FileFacts::at(&path)).doing("read", &path)?;
    Ok(metadata.map(|metadata| LogFile::new(name, path, Some(&metadata))))
}
