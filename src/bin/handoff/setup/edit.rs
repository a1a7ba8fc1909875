//! One change to one file of the project.

use std::fs;
use std::path::Path;

/// A file that is to be written, or with no text, deleted.
pub struct Edit {
    pub path: String,
    pub before: Option<String>,
    pub after: Option<String>,
}

impl Edit {
    pub fn diff(&self) -> String {
        let [before, after] =
            [&self.before, &self.after].map(|text| text.as_deref().unwrap_or_default());
        similar::TextDiff::from_lines(before, after)
            .unified_diff()
            .header(&format!("a/{}", self.path), &format!("b/{}", self.path))
            .to_string()
    }

    pub fn apply(&self, root: &Path) -> std::io::Result<()> {
        let path = root.join(&self.path);
        let Some(text) = &self.after else {
            fs::remove_file(&path)?;
            path.ancestors()
                .skip(1)
                .take_while(|dir| *dir != root)
                .all(|dir| fs::remove_dir(dir).is_ok());
            return Ok(());
        };
        // In one step, as the file may hold the user's own settings.
        let path = path.canonicalize().unwrap_or(path);
        let temporary = path.with_added_extension(format!("{}.tmp", std::process::id()));
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        let mut file = fs::File::create_new(&temporary)?;
        let _ = path
            .metadata()
            .and_then(|old| file.set_permissions(old.permissions()));
        std::io::Write::write_all(&mut file, text.as_bytes())
            .and_then(|()| file.sync_all())
            .and_then(|()| fs::rename(&temporary, &path))
            .inspect_err(|_| _ = fs::remove_file(&temporary))
    }
}
