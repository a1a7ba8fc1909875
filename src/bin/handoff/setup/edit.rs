//! One change to one file of the project.

use std::fs::{self, File, Metadata};
use std::io::{self, Write};
use std::path::Path;

use tempfile::{Builder, NamedTempFile};

const TEMPORARY_PREFIX: &str = ".handoff-";

pub struct Edit {
    /// The file's path from the set-up's root, or absolute.
    pub path: String,
    /// Its text now, if it exists.
    pub before: Option<String>,
    /// Its new text, or `None` to delete it.
    pub after: Option<String>,
}

impl Edit {
    pub fn diff(&self) -> String {
        let before = self.before.as_deref().unwrap_or_default();
        let after = self.after.as_deref().unwrap_or_default();

        similar::TextDiff::from_lines(before, after)
            .unified_diff()
            .header(&format!("a/{}", self.path), &format!("b/{}", self.path))
            .to_string()
    }

    pub fn apply(&self, root: &Path) -> io::Result<()> {
        let path = root.join(&self.path);
        match &self.after {
            Some(text) => replace(&path, text),
            None => remove_with_empty_folders(&path, root),
        }
    }
}

/// Replaces a file in one step, as it may hold the user's own settings.
fn replace(path: &Path, text: &str) -> io::Result<()> {
    // A symlink stays, and the file that it leads to is replaced.
    let path = dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let folder = path.parent().unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;

    let mut temporary = match path.metadata() {
        Ok(old) => temporary_like(&old, folder)?,
        Err(_) => temporary_like_any_new_file(folder)?,
    };
    temporary.as_file_mut().write_all(text.as_bytes())?;
    // A network share may refuse to sync, and the settings must be written all the same.
    if let Err(error) = temporary.as_file().sync_all()
        && !is_a_refusal_to_sync(&error)
    {
        return Err(error);
    }
    temporary.persist(&path)?;
    Ok(())
}

/// A temporary file with the old one's owner and mode, as far as we may set them: only root can
/// give a file away, and some file systems have neither.
fn temporary_like(old: &Metadata, folder: &Path) -> io::Result<NamedTempFile> {
    let temporary = Builder::new()
        .prefix(TEMPORARY_PREFIX)
        .tempfile_in(folder)?;
    let file = temporary.as_file();

    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};

        // The group is set by itself, since its members may do that without being root.
        let _ = fchown(file, None, Some(old.gid()));
        let _ = fchown(file, Some(old.uid()), None);
    }

    // This comes last, because a change of owner clears some bits of the mode.
    let _ = file.set_permissions(old.permissions());
    Ok(temporary)
}

/// A temporary file whose mode the umask decides. By default only its owner could read it.
fn temporary_like_any_new_file(folder: &Path) -> io::Result<NamedTempFile> {
    Builder::new()
        .prefix(TEMPORARY_PREFIX)
        .make_in(folder, |path| File::create_new(path))
}

fn remove_with_empty_folders(path: &Path, root: &Path) -> io::Result<()> {
    fs::remove_file(path)?;

    // Removing a folder fails if anything is left in it, and that is where we stop.
    for folder in path.ancestors().skip(1) {
        if folder == root || !folder.starts_with(root) || fs::remove_dir(folder).is_err() {
            break;
        }
    }
    Ok(())
}

fn is_a_refusal_to_sync(error: &io::Error) -> bool {
    #[cfg(unix)]
    if rustix::io::Errno::from_io_error(error) == Some(rustix::io::Errno::NOTSUP) {
        return true;
    }
    error.kind() == io::ErrorKind::Unsupported
}
