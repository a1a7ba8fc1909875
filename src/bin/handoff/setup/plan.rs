//! Works out which files must change to put our parts in, or to take them out.

use std::io;
use std::path::Path;

use handoff_ledger::Ledger;

use super::edit::Edit;
use super::part::{Goal, Part};
use super::wiring;
use crate::found_file;
use crate::host::Host;

#[derive(Default)]
pub struct Plan {
    pub edits: Vec<Edit>,
    /// Each file that is left alone, and why.
    pub refused: Vec<String>,
}

impl Plan {
    pub fn install(ledger: &Ledger, hosts: &[Host]) -> Self {
        let root = ledger.root();
        let mut parts = parts_of_hosts(root, hosts);
        parts.extend(wiring::common(ledger.untracked_views()));

        Self::new(root, parts, Goal::Install)
    }

    pub fn remove(ledger: &Ledger, hosts: &[Host]) -> Self {
        let root = ledger.root();
        let mut parts = parts_of_hosts(root, hosts);

        // What all hosts share goes with the last of them.
        if wired_hosts(root).iter().all(|host| hosts.contains(host)) {
            parts.extend(wiring::common(Vec::new()));
        }

        Self::new(root, parts, Goal::Remove)
    }

    /// The plan for one host's own files, without those that all hosts share.
    pub fn for_host(root: &Path, host: Host, goal: Goal) -> Self {
        Self::new(root, wiring::of_host(root, host), goal)
    }

    fn new(root: &Path, parts: Vec<Part>, goal: Goal) -> Self {
        let mut plan = Self::default();
        for part in parts {
            match needed_edit(root, &part, goal) {
                Ok(Some(edit)) => plan.edits.push(edit),
                Ok(None) => {}
                Err(reason) => plan.refused.push(format!("{}: {reason}", part.path)),
            }
        }
        plan
    }
}

/// Whether any of our parts is in the host's files.
pub fn is_wired(root: &Path, host: Host) -> bool {
    !Plan::for_host(root, host, Goal::Remove).edits.is_empty()
}

pub fn wired_hosts(root: &Path) -> Vec<Host> {
    Host::ALL
        .into_iter()
        .filter(|host| is_wired(root, *host))
        .collect()
}

fn parts_of_hosts(root: &Path, hosts: &[Host]) -> Vec<Part> {
    hosts
        .iter()
        .flat_map(|host| wiring::of_host(root, *host))
        .collect()
}

fn needed_edit(root: &Path, part: &Part, goal: Goal) -> Result<Option<Edit>, String> {
    let before = read_in_project(root, &part.path)?;
    let after = part.edited(before.as_deref(), goal)?;
    if after == before {
        return Ok(None);
    }

    Ok(Some(Edit {
        path: part.path.clone(),
        before,
        after,
    }))
}

fn read_in_project(root: &Path, path: &str) -> Result<Option<String>, String> {
    let path = root.join(path);
    if !stays_inside(root, &path) {
        return Err("a symlink leads it out of the project".to_owned());
    }

    match found_file::read(&path) {
        Ok(text) => Ok(Some(text)),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error.to_string()),
    }
}

/// Whether the path is below `root` once the symlinks are followed in as much of it as exists.
fn stays_inside(root: &Path, path: &Path) -> bool {
    let Some(existing) = path
        .ancestors()
        .find(|part| part.symlink_metadata().is_ok())
    else {
        return false;
    };
    existing
        .canonicalize()
        .is_ok_and(|real| real.starts_with(root))
}
