//! Replacing a file in one step.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::durable::{sync_file, sync_parent};
use super::in_use::once_not_in_use;
use super::owner::{copy_owner, create_dirs, inherit_owner};

/// The name under which a replacement is written. Only the holder of the ledger's lock makes one,
/// so it need not be unique, and a crash leaves at most one behind for the next to remove. Random
/// names would leave orphans that a redaction could not find.
pub const TEMPORARY_NAME: &str = ".handoff-new.tmp";

/// A file that takes another's place, with its owner and mode, or is removed if it never does.
pub struct Replacement {
    pub file: File,
    temporary: PathBuf,
    target: PathBuf,
    is_in_place: bool,
}

impl Replacement {
    pub fn begin(target: &Path) -> io::Result<Self> {
        let temporary = target.with_file_name(TEMPORARY_NAME);
        let replacement = Self {
            file: create_anew(&temporary)?,
            temporary,
            target: target.to_owned(),
            is_in_place: false,
        };

        match fs::metadata(target) {
            Ok(old) => {
                // The owner comes first, because changing it clears some bits of the mode.
                copy_owner(&old, &replacement.temporary);
                let _ = replacement.file.set_permissions(old.permissions());
            }
            Err(_) => inherit_owner(&replacement.temporary),
        }
        Ok(replacement)
    }

    /// Puts the file in place. After a power cut it may be the old one, or empty.
    pub fn finish(mut self) -> io::Result<()> {
        once_not_in_use(|| fs::rename(&self.temporary, &self.target))?;
        self.is_in_place = true;
        Ok(())
    }

    pub fn finish_durably(self) -> io::Result<()> {
        let target = self.target.clone();

        sync_file(&self.file)?;
        self.finish()?;
        sync_parent(&target)
    }
}

impl Drop for Replacement {
    fn drop(&mut self) {
        if !self.is_in_place {
            let _ = fs::remove_file(&self.temporary);
        }
    }
}

/// Creates a new file whatever is at its name, so that a symlink left there is never followed.
fn create_anew(path: &Path) -> io::Result<File> {
    let error = match File::create_new(path) {
        Ok(file) => return Ok(file),
        Err(error) => error,
    };

    match (error.kind(), path.parent()) {
        (io::ErrorKind::AlreadyExists, _) => fs::remove_file(path)?,
        (io::ErrorKind::NotFound, Some(parent)) => create_dirs(parent)?,
        _ => return Err(error),
    }
    File::create_new(path)
}

pub fn replace_durably(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut replacement = Replacement::begin(path)?;
    replacement.file.write_all(bytes)?;
    replacement.finish_durably()
}
