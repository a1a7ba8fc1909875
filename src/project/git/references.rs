//! Where branches point, and which of them is the trunk.

use super::repository::{Repository, first_line, is_object_id};

/// The remotes whose branches count as ours.
const REMOTES: [&str; 2] = ["origin", "upstream"];
/// What a trunk is called, the likeliest first.
const TRUNK_NAMES: [&str; 4] = ["main", "master", "trunk", "develop"];

/// A local branch or a remote's, and the commit that it points at.
pub struct Tip {
    /// Such as `main` or `origin/main`.
    pub name: String,
    /// Such as `refs/heads/main`.
    pub reference: String,
    pub commit: String,
}

/// The branch that others are merged into.
pub struct Trunk {
    name: String,
    /// The local branch first, then the remotes'. There is at least one.
    pub tips: Vec<Tip>,
}

impl Trunk {
    /// Whether the branch is this trunk, or is named like one: `main` lives on beside `develop`.
    pub fn is_long_lived(&self, branch: &str) -> bool {
        branch == self.name || TRUNK_NAMES.contains(&branch)
    }
}

impl Repository {
    /// The default branch of a remote, else the first branch that has a trunk's usual name.
    pub fn trunk(&self) -> Option<Trunk> {
        let defaults = REMOTES
            .iter()
            .filter_map(|remote| self.default_branch(remote));

        for name in defaults.chain(TRUNK_NAMES.map(str::to_owned)) {
            let tips = self.tips_of(&name);
            if !tips.is_empty() {
                return Some(Trunk { name, tips });
            }
        }
        None
    }

    fn default_branch(&self, remote: &str) -> Option<String> {
        let head = format!("refs/remotes/{remote}/HEAD");
        let target = if self.has_reftable() {
            self.run_for_line(&["symbolic-ref", "-q", &head])?
        } else {
            let line = first_line(&self.common_dir.join(&head))?;
            line.strip_prefix("ref: ")?.to_owned()
        };

        let name = target.strip_prefix(&format!("refs/remotes/{remote}/"))?;
        Some(name.to_owned())
    }

    /// The local branch of this name, then each remote's, as far as they exist.
    pub fn tips_of(&self, branch: &str) -> Vec<Tip> {
        let mut tips = Vec::new();
        tips.extend(self.tip(branch.to_owned(), "refs/heads"));
        for remote in REMOTES {
            tips.extend(self.tip(format!("{remote}/{branch}"), "refs/remotes"));
        }
        tips
    }

    fn tip(&self, name: String, folder: &str) -> Option<Tip> {
        let reference = format!("{folder}/{name}");
        if !is_valid_reference(&reference) {
            return None;
        }

        let commit = if self.has_reftable() {
            self.run_for_line(&["rev-parse", "-q", "--verify", &reference])?
        } else {
            first_line(&self.common_dir.join(&reference))
                .or_else(|| self.packed_reference(&reference))?
        };
        is_object_id(&commit).then_some(Tip {
            name,
            reference,
            commit,
        })
    }

    /// Such a repository keeps its references where only git can read them.
    fn has_reftable(&self) -> bool {
        self.common_dir.join("reftable").is_dir()
    }

    /// Whether the clone was made, or fetched, with only a part of the history.
    pub fn is_shallow(&self) -> bool {
        self.common_dir.join("shallow").is_file()
    }
}

/// An event may name any branch at all. This refuses what would lead out of git's folder, or what
/// git would read as more than a name.
pub(super) fn is_valid_reference(reference: &str) -> bool {
    let is_forbidden = |c: char| c.is_control() || " ~^:?*[\\".contains(c);
    !reference.contains("..") && !reference.contains("@{") && !reference.contains(is_forbidden)
}

/// For `origin/fix` or `refs/heads/fix`, `fix`.
pub fn bare_branch_name(name: &str) -> &str {
    if let Some(local) = name.strip_prefix("refs/heads/") {
        return local;
    }

    let name = name.strip_prefix("refs/remotes/").unwrap_or(name);
    match name.split_once('/') {
        Some((remote, branch)) if REMOTES.contains(&remote) => branch,
        _ => name,
    }
}
