//! Works out which files must change to put our parts in, or to take them out.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use handoff_ledger::Ledger;

use super::edit::Edit;
use super::exclusions::{Exclusions, committed_text, is_tracked, other_worktrees};
use super::part::{Goal, Part};
use super::scope::{Scope, Site};
use super::text::Block;
use super::wiring;
use crate::found_file;
use crate::host::Host;

pub struct Plan {
    /// Where the edits' paths start.
    pub root: PathBuf,
    pub edits: Vec<Edit>,
    /// Each file that is left alone, and why.
    pub refused: Vec<String>,
}

impl Plan {
    pub fn install(ledger: &Ledger, site: &Site, hosts: &[Host]) -> Self {
        let mut plan = Self::empty(&site.root);
        let mut parts = parts_of_hosts(site, hosts);

        match site.scope {
            Scope::User => {}
            Scope::Project => {
                parts.extend([
                    wiring::config(),
                    wiring::ignored_views(ledger.untracked_views()),
                ]);
                parts.extend(exclusions_without(&site.root, &parts));
            }
            Scope::Local => {
                parts.push(wiring::config());
                plan.leave_out_tracked(&mut parts);
                plan.add(uncommitted_shared_parts(&site.root, hosts), Goal::Remove);

                // One block hides the files of all hosts, so it must keep those set up earlier.
                let mut all_hosts = hosts.to_vec();
                all_hosts.extend(locally_wired_apart_from(&site.root, hosts));
                let patterns = local_patterns(ledger, &all_hosts);
                parts.extend(local_exclusions(&site.root, patterns));
            }
        }

        plan.add(parts, Goal::Install);
        plan
    }

    /// Removing from the project also removes a local set-up, since the two share most files.
    pub fn remove(ledger: &Ledger, site: &Site, hosts: &[Host]) -> Self {
        let mut plan = Self::remove_at(ledger, site, hosts);
        if site.scope != Scope::Project || !is_set_up_locally(&site.root) {
            return plan;
        }

        for edit in Self::remove_at(ledger, &Site::local(&site.root), hosts).edits {
            if plan.edits.iter().all(|planned| planned.path != edit.path) {
                plan.edits.push(edit);
            }
        }
        plan
    }

    fn remove_at(ledger: &Ledger, site: &Site, hosts: &[Host]) -> Self {
        let mut plan = Self::empty(&site.root);
        let mut parts = parts_of_hosts(site, hosts);

        // What all hosts share goes with the last of them.
        let is_the_last = wired_at(site).iter().all(|host| hosts.contains(host));
        match site.scope {
            Scope::Project if is_the_last => {
                parts.extend([wiring::config(), wiring::ignored_views(Vec::new())]);
            }
            Scope::Local => {
                if is_the_last {
                    parts.push(wiring::config());
                }
                parts.retain(|part| !is_tracked(&site.root, &part.path));

                // The files of the hosts that stay, here or in another worktree, must stay hidden.
                let mut others = locally_wired_apart_from(&site.root, hosts);
                for top in other_worktrees(&site.root) {
                    others.extend(wired_at(&Site::local(&top)));
                }
                let hidden = local_exclusions(&site.root, local_patterns(ledger, &others));
                plan.add(hidden, Goal::Install);
            }
            Scope::Project | Scope::User => {}
        }

        plan.add(parts, Goal::Remove);
        plan
    }

    /// Takes out all that is ours in the project, however it was set up.
    pub fn uninstall(ledger: &Ledger) -> Self {
        Self::remove(ledger, &Site::project(ledger.root()), &Host::ALL)
    }

    /// Also takes out what [`hide_views_from_git`] has added.
    pub fn unhide_views(&mut self) {
        let Some(exclusions) = Exclusions::of(&self.root) else {
            return;
        };
        let part = exclusions.part(Block::Views, Vec::new());

        // The file may have another block to lose.
        match self.edits.iter_mut().find(|edit| edit.path == part.path) {
            Some(edit) => {
                if let Ok(after) = part.edited(edit.after.as_deref(), Goal::Remove) {
                    edit.after = after;
                }
            }
            None => self.add([part], Goal::Remove),
        }
    }

    /// The plan for one host's own files, without those that all hosts share.
    pub fn for_host(site: &Site, host: Host, goal: Goal) -> Self {
        let mut plan = Self::empty(&site.root);
        plan.add(wiring::of_host(site, host), goal);
        plan
    }

    fn empty(root: &Path) -> Self {
        Self {
            root: root.to_owned(),
            edits: Vec::new(),
            refused: Vec::new(),
        }
    }

    fn add(&mut self, parts: impl IntoIterator<Item = Part>, goal: Goal) {
        for part in parts {
            match needed_edit(&self.root, &part, goal) {
                Ok(Some(edit)) => self.edits.push(edit),
                Ok(None) => {}
                Err(reason) => self.refused.push(format!("{}: {reason}", part.path)),
            }
        }
    }

    /// Takes out the parts whose files git tracks, and refuses those that would have had to change.
    fn leave_out_tracked(&mut self, parts: &mut Vec<Part>) {
        for part in parts.extract_if(.., |part| is_tracked(&self.root, &part.path)) {
            if matches!(needed_edit(&self.root, &part, Goal::Install), Ok(Some(_))) {
                let reason =
                    "git tracks it, so a change would have to be committed; --user needs none";
                self.refused.push(format!("{}: {reason}", part.path));
            }
        }
    }
}

/// Keeps `git status` clean in a project whose ledger has started with no `setup` there.
pub fn hide_views_from_git(ledger: &Ledger) -> Result<(), String> {
    let root = ledger.root();
    let exclusions = Exclusions::of(root).ok_or("git does not name its exclude file")?;
    let part = exclusions.part(Block::Views, ledger.untracked_views());

    let Some(edit) = needed_edit(root, &part, Goal::Install)? else {
        return Ok(());
    };
    edit.apply(root)
        .map_err(|error| format!("cannot change {}: {error}", edit.path))
}

fn local_exclusions(root: &Path, patterns: Vec<String>) -> Option<Part> {
    Some(Exclusions::of(root)?.part(Block::LocalSetup, patterns))
}

/// The block of a local set-up, if there is one, without the files that are now to be committed.
fn exclusions_without(root: &Path, shared: &[Part]) -> Option<Part> {
    if !is_set_up_locally(root) {
        return None;
    }

    let site = Site::local(root);
    let mut hidden = parts_of_hosts(&site, &wired_at(&site));
    hidden.retain(|part| shared.iter().all(|it| it.path != part.path));
    local_exclusions(root, patterns_for(&hidden))
}

/// The parts of a set-up for the project that a local one replaces: those in files that the local
/// one does not use, and that were never committed.
fn uncommitted_shared_parts(root: &Path, hosts: &[Host]) -> Vec<Part> {
    if Exclusions::of(root).is_none() {
        return Vec::new();
    }
    let local = parts_of_hosts(&Site::local(root), hosts);

    let mut shared = parts_of_hosts(&Site::project(root), hosts);
    shared.retain(|part| local.iter().all(|it| it.path != part.path));
    shared.push(wiring::ignored_views(Vec::new()));

    // If taking our part out changes nothing in the committed file, that part was never committed.
    shared.retain(|part| {
        let committed = committed_text(root, &part.path);
        let without_ours = part.edited(committed.as_deref(), Goal::Remove);
        without_ours == Ok(committed)
    });
    shared
}

/// Whether git's exclude file has the block of a local set-up.
pub fn is_set_up_locally(root: &Path) -> bool {
    let block = local_exclusions(root, Vec::new());
    block.is_some_and(|it| matches!(needed_edit(root, &it, Goal::Remove), Ok(Some(_))))
}

/// All that a local set-up of these hosts must hide.
fn local_patterns(ledger: &Ledger, hosts: &[Host]) -> Vec<String> {
    if hosts.is_empty() {
        return Vec::new();
    }
    let mut parts = parts_of_hosts(&Site::local(ledger.root()), hosts);
    parts.push(wiring::config());

    let mut patterns = patterns_for(&parts);
    patterns.extend(ledger.untracked_views());
    patterns
}

fn patterns_for(parts: &[Part]) -> Vec<String> {
    let patterns: BTreeSet<_> = parts.iter().map(|part| format!("/{}", part.path)).collect();
    patterns.into_iter().collect()
}

fn locally_wired_apart_from(root: &Path, hosts: &[Host]) -> Vec<Host> {
    let mut wired = wired_at(&Site::local(root));
    wired.retain(|host| !hosts.contains(host));
    wired
}

/// Whether any of our parts is in the host's files.
fn is_wired(site: &Site, host: Host) -> bool {
    !Plan::for_host(site, host, Goal::Remove).edits.is_empty()
}

/// Whether the host is wired for this project, or for all of the user's.
pub fn is_wired_anywhere(root: &Path, host: Host) -> bool {
    is_wired(&Site::project(root), host) || Site::user().is_some_and(|it| is_wired(&it, host))
}

pub fn wired_at(site: &Site) -> Vec<Host> {
    let mut hosts = Host::ALL.to_vec();
    hosts.retain(|host| is_wired(site, *host));
    hosts
}

/// The hosts that are wired for this project, in whichever way.
pub fn wired_hosts(root: &Path) -> Vec<Host> {
    let mut hosts = Host::ALL.to_vec();
    hosts.retain(|host| is_wired_anywhere(root, *host) || is_wired(&Site::local(root), *host));
    hosts
}

fn parts_of_hosts(site: &Site, hosts: &[Host]) -> Vec<Part> {
    hosts
        .iter()
        .flat_map(|host| wiring::of_host(site, *host))
        .collect()
}

fn needed_edit(root: &Path, part: &Part, goal: Goal) -> Result<Option<Edit>, String> {
    let before = read_part(root, part)?;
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

fn read_part(root: &Path, part: &Part) -> Result<Option<String>, String> {
    let path = root.join(&part.path);
    if !part.may_lie_outside && !stays_inside(root, &path) {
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
    let exists = |ancestor: &&Path| ancestor.symlink_metadata().is_ok();
    let Some(existing) = path.ancestors().find(exists) else {
        return false;
    };
    dunce::canonicalize(existing).is_ok_and(|real| real.starts_with(root))
}
