//! Where a branch has pointed in this clone. The commits alone cannot tell a branch that was
//! fast-forwarded into the trunk from one that never had a commit, but the reflogs can.

use crate::project::git::{ReflogEntry, Repository, bare_branch_name};

/// How a branch came to point at a commit.
#[derive(Clone, Copy, PartialEq)]
enum Cause {
    /// It was cut from another branch there.
    Cut,
    /// The commit was made on it.
    Committed,
    Other,
}

struct Position {
    commit: String,
    cause: Cause,
}

/// A branch's positions, oldest first. It is empty if the reflogs do not show the branch at the
/// commit that was asked for: that was in another clone, or on an earlier branch of the same name.
pub struct BranchLog {
    positions: Vec<Position>,
    /// The index of the first position at that commit.
    start: usize,
}

impl BranchLog {
    /// The log of the branch of this name that once pointed at `commit`.
    pub fn read(repository: &Repository, branch: &str, commit: &str) -> Self {
        let own = from_own_reflog(&repository.reflog(&format!("refs/heads/{branch}")), branch);
        if let Some(log) = Self::through(own, commit) {
            return log;
        }

        // A deleted branch has left its traces only in the log of `HEAD`.
        from_head_reflog(&repository.head_reflog(), branch)
            .into_iter()
            .rev()
            .find_map(|positions| Self::through(positions, commit))
            .unwrap_or(Self {
                positions: Vec::new(),
                start: 0,
            })
    }

    fn through(positions: Vec<Position>, commit: &str) -> Option<Self> {
        let start = positions
            .iter()
            .position(|position| position.commit.starts_with(commit))?;
        Some(Self { positions, start })
    }

    pub fn last_position(&self) -> Option<&str> {
        self.positions.last().map(|last| last.commit.as_str())
    }

    /// The last commit that was made on the branch, unless that came before the one asked for.
    pub fn last_own_commit(&self) -> Option<&str> {
        self.positions[self.start..]
            .iter()
            .rfind(|position| position.cause == Cause::Committed)
            .map(|position| position.commit.as_str())
    }

    pub fn made(&self, commit: &str) -> bool {
        self.has(commit, Cause::Committed)
    }

    pub fn was_cut_at(&self, commit: &str) -> bool {
        self.has(commit, Cause::Cut)
    }

    fn has(&self, commit: &str, cause: Cause) -> bool {
        self.positions
            .iter()
            .any(|position| position.cause == cause && position.commit.starts_with(commit))
    }
}

fn from_own_reflog(entries: &[ReflogEntry], branch: &str) -> Vec<Position> {
    let mut positions = Vec::new();
    for entry in entries {
        let cause = match entry.created_from() {
            // A local copy of a remote's branch starts with all of that branch's commits.
            Some(source) if bare_branch_name(source) != branch => Cause::Cut,
            _ if entry.makes_commit() => Cause::Committed,
            _ => Cause::Other,
        };
        positions.push(Position {
            commit: entry.new.clone(),
            cause,
        });
    }
    positions
}

/// The positions of each branch that has had this name, as far as it was checked out.
fn from_head_reflog(entries: &[ReflogEntry], branch: &str) -> Vec<Vec<Position>> {
    let mut branches: Vec<Vec<Position>> = Vec::new();
    let mut name = branch;
    let mut is_checked_out = false;
    let mut rebased_onto = None;

    for entry in entries {
        let mut cause = Cause::Other;

        if let Some((_, target)) = entry.checkout() {
            is_checked_out = target == name;

            // A branch that is not where it was left is taken for a new one.
            let left_at = branches.last().and_then(|positions| positions.last());
            if is_checked_out && left_at.is_none_or(|left_at| left_at.commit != entry.new) {
                branches.push(Vec::new());
                if entry.old == entry.new {
                    cause = Cause::Cut;
                }
            }
        } else if let Some((old_name, new_name)) = entry.rename() {
            if old_name == name {
                name = new_name;
            }
        } else if entry.starts_rebase() {
            is_checked_out = false;
            rebased_onto = Some(&entry.new);
        } else if let Some(target) = entry.returns_to() {
            is_checked_out = target == name;
            if entry.message.contains("(finish)") && rebased_onto != Some(&entry.new) {
                cause = Cause::Committed;
            }
        } else if entry.makes_commit() {
            cause = Cause::Committed;
        }

        // A renaming is logged as a deletion first, which moves to an id of zeros.
        if is_checked_out
            && entry.rename().is_none()
            && let Some(positions) = branches.last_mut()
        {
            positions.push(Position {
                commit: entry.new.clone(),
                cause,
            });
        }
    }
    branches
}
