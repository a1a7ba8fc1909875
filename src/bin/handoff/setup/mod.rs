//! Wires the ledger into agent hosts, and takes it out again, touching nothing that is not ours.

pub mod doctor;
mod json;
mod text;
mod wiring;

use std::fs;
use std::path::{Path, PathBuf};

use handoff_ledger::Ledger;

use crate::host::Host;
pub use wiring::still_to_do;
use wiring::{Content, Part};

/// A file that is to be written, or with no text, deleted.
pub struct Edit {
    pub path: String,
    pub before: Option<String>,
    pub after: Option<String>,
}

#[derive(Default)]
pub struct Plan {
    pub edits: Vec<Edit>,
    /// Each file that is left alone, and why.
    pub refused: Vec<String>,
}

impl Part {
    fn read(&self, root: &Path) -> Result<Option<String>, String> {
        let path = root.join(&self.path);
        let existing = path
            .ancestors()
            .find(|part| part.symlink_metadata().is_ok())
            .and_then(|part| part.canonicalize().ok());
        if !existing.is_some_and(|real| real.starts_with(root)) {
            return Err("a symlink leads it out of the project".to_owned());
        }
        match fs::read_to_string(path) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(None),
            read => read.map(Some).map_err(|error| error.to_string()),
        }
    }

    /// The file's text with our part in it, or without.
    fn edited(&self, before: Option<&str>, wanted: bool) -> Result<Option<String>, String> {
        let whole = before.unwrap_or_default();
        let text = whole.trim_start_matches('\u{feff}');
        let after = match &self.content {
            Content::Json(entries) => json::edited(text, entries, wanted)?,
            Content::CodexServer => text::with_codex_server(text, wanted)?,
            Content::IgnoreBlock(patterns) => {
                text::with_ignore_block(text, if wanted { patterns } else { &[] })
            }
            Content::Whole(ours) if before.is_none() || wiring::is_unedited(text) => {
                return Ok(wanted.then(|| {
                    if text.replace('\r', "") == *ours {
                        whole
                    } else {
                        ours
                    }
                    .to_owned()
                }));
            }
            Content::Starter(ours) if before.is_none() || text.replace('\r', "") == *ours => {
                return Ok(wanted.then(|| before.unwrap_or(ours).to_owned()));
            }
            Content::Whole(_) | Content::Starter(_) => text.to_owned(),
        };
        Ok(if after == text {
            before.map(str::to_owned)
        } else {
            (!after.trim().is_empty())
                .then(|| format!("{}{after}", &whole[..whole.len() - text.len()]))
        })
    }
}

impl Plan {
    fn of(root: &Path, parts: impl Iterator<Item = Part>, wanted: bool) -> Self {
        let mut plan = Self::default();
        for part in parts {
            match part
                .read(root)
                .and_then(|before| Ok((part.edited(before.as_deref(), wanted)?, before)))
            {
                Ok((after, before)) => plan.edits.extend((after != before).then_some(Edit {
                    path: part.path,
                    before,
                    after,
                })),
                Err(why) => plan.refused.push(format!("{}: {why}", part.path)),
            }
        }
        plan
    }

    pub fn install(ledger: &Ledger, hosts: &[Host]) -> Self {
        let root = ledger.root();
        Self::of(
            root,
            hosts
                .iter()
                .flat_map(|host| wiring::of_host(root, *host))
                .chain(wiring::common(ledger.untracked_views())),
            true,
        )
    }

    /// What all hosts share goes with the last of them.
    pub fn remove(ledger: &Ledger, hosts: &[Host]) -> Self {
        let root = ledger.root();
        let is_last = Host::ALL
            .iter()
            .all(|host| hosts.contains(host) || !is_wired(root, *host));
        Self::of(
            root,
            hosts
                .iter()
                .flat_map(|host| wiring::of_host(root, *host))
                .chain(wiring::common(Vec::new()).into_iter().filter(|_| is_last)),
            false,
        )
    }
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

/// Whether any of our parts is in the host's files.
pub fn is_wired(root: &Path, host: Host) -> bool {
    !Plan::of(root, wiring::of_host(root, host).into_iter(), false)
        .edits
        .is_empty()
}

pub fn on_path(program: &str) -> Option<PathBuf> {
    let names = [
        program.to_owned(),
        format!("{program}.exe"),
        format!("{program}.cmd"),
    ];
    std::env::split_paths(&std::env::var_os("PATH")?)
        .flat_map(|dir| names.clone().map(|name| dir.join(name)))
        .find(|path| path.is_file())
}

/// The hosts that the project has a folder for, or that are installed.
pub fn detected(root: &Path) -> Vec<Host> {
    // Our own view lives in .claude, whoever wrote it.
    let has_folder = |host: &Host| {
        fs::read_dir(root.join(format!(".{}", host.name()))).is_ok_and(|entries| {
            let names: Vec<_> = entries.flatten().map(|entry| entry.file_name()).collect();
            names != ["plan-progress.md"]
        })
    };
    let has_file = |host: &Host| {
        ["json", "jsonc"]
            .iter()
            .any(|kind| root.join(host.name()).with_extension(kind).is_file())
    };
    Host::ALL
        .into_iter()
        .filter(|host| {
            has_folder(host)
                || (*host == Host::Opencode && has_file(host))
                || on_path(host.name()).is_some()
        })
        .collect()
}
