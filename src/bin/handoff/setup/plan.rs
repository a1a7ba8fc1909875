//! Works out which files must change to put our parts in, or to take them out.

use std::fs;
use std::path::Path;

use handoff_ledger::Ledger;

use super::edit::Edit;
use super::wiring::{self, Content, Part};
use super::{json, text};
use crate::host::Host;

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
    pub fn of(root: &Path, parts: impl Iterator<Item = Part>, wanted: bool) -> Self {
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

/// Whether any of our parts is in the host's files.
pub fn is_wired(root: &Path, host: Host) -> bool {
    !Plan::of(root, wiring::of_host(root, host).into_iter(), false)
        .edits
        .is_empty()
}
