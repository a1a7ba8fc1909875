//! Whether a handoff's branch has been merged into the trunk since it was written. A feature is
//! closed on this answer, so whatever cannot be shown counts as not merged.

use super::branch_log::BranchLog;
use super::check::Check;
use super::patches::find_copy;
use crate::event::Hash;
use crate::model::handoff::FileHash;
use crate::project::git::{Repository, Tip, Trunk, bare_branch_name};

/// How many of a handoff's files are compared with its commit.
const COMPARED_FILES: usize = 16;
const LFS_POINTER: &str = "version https://git-lfs";

/// What became of a handoff's branch.
pub enum Merge {
    /// The trunk that has it, such as `main` or `origin/main`.
    Into(String),
    NotShown,
    OutOfTime,
}

/// How the trunk came by a branch's work.
struct Landing {
    /// The trunk's first commit that has all of it.
    commit: String,
    /// When it landed. This is `None` for a fast-forward, whose commit is older than the merge.
    time: Option<i64>,
    /// The last commit of the branch that was merged.
    branch_tip: String,
}

/// How one commit of the branch stands to the trunk.
enum Standing {
    Landed(Landing),
    /// The branch only pointed at it, so it says nothing of the branch's work.
    Borrowed,
    NotShown,
}

/// The handoff's branch.
struct Branch<'a> {
    check: &'a Check<'a>,
    repository: &'a Repository,
    name: &'a str,
    /// The handoff's commit.
    commit: &'a str,
    log: BranchLog,
}

pub fn find(check: &Check) -> Merge {
    let trunk = merged_into(check);

    // A git command that ran out of time looks like one that said no, so nothing is certain then.
    if check.is_out_of_time() {
        return Merge::OutOfTime;
    }
    trunk.map_or(Merge::NotShown, Merge::Into)
}

fn merged_into(check: &Check) -> Option<String> {
    let repository = check.project.repository.as_ref()?;
    let name = check.handoff.branch()?;
    let commit = check.commit()?;
    let trunk = repository.trunk()?;
    if trunk.is_long_lived(name) {
        return None;
    }

    // Most often the trunk has not moved since the handoff, and git need not be started.
    let trunk_then = trunk_at(repository, &trunk, check.written());
    let mut moved: Vec<_> = trunk.tips.iter().collect();
    moved.retain(|tip| !trunk_then.contains(&tip.commit));
    moved.dedup_by_key(|tip| &tip.commit);
    if moved.is_empty() {
        return None;
    }

    let branch = Branch {
        check,
        repository,
        name,
        commit,
        log: BranchLog::read(repository, name, commit),
    };
    let last_commit = branch.last_commit();
    let (tip, landing) = moved
        .into_iter()
        .find_map(|tip| Some((tip, branch.landing(&last_commit, tip)?)))?;

    // A handoff that came after the merge is about work that goes on.
    if landed_before_handoff(check, &landing, &trunk_then) {
        return None;
    }
    if landing.branch_tip.starts_with(commit) && has_uncommitted_work(check, commit, &landing) {
        return None;
    }
    Some(tip.name.clone())
}

/// The commits that the trunk's tips pointed at just before this time, where the reflogs tell.
fn trunk_at(repository: &Repository, trunk: &Trunk, time: i64) -> Vec<String> {
    let mut commits = Vec::new();
    for tip in &trunk.tips {
        let reflog = repository.reflog(&tip.reference);
        if let Some(entry) = reflog.into_iter().rfind(|entry| entry.time < time) {
            commits.push(entry.new);
        }
    }
    commits.dedup();
    commits
}

impl Branch<'_> {
    /// The furthest that the branch is known to have got, here or at a remote.
    fn last_commit(&self) -> String {
        let mut last = self.log.last_position().unwrap_or(self.commit).to_owned();
        for tip in self.repository.tips_of(self.name) {
            if self.check.is_ancestor(&last, &tip.commit) == Some(true) {
                last = tip.commit;
            }
        }
        last
    }

    fn landing(&self, last_commit: &str, trunk: &Tip) -> Option<Landing> {
        // After a merge, a branch is often moved up to the trunk. Its work is then further back.
        let mut commits = vec![last_commit];
        commits.extend(self.log.last_own_commit());
        commits.push(self.commit);
        commits.dedup();

        for commit in commits {
            match self.standing(commit, trunk) {
                Standing::Landed(landing) => return Some(landing),
                Standing::Borrowed => {}
                Standing::NotShown => return None,
            }
        }
        None
    }

    fn standing(&self, commit: &str, trunk: &Tip) -> Standing {
        let Some(base) = self.check.merge_base(commit, &trunk.commit) else {
            return Standing::NotShown;
        };
        if base.starts_with(commit) {
            return self.standing_within_trunk(&base, trunk);
        }
        if self.log.was_cut_at(commit) || self.only_took_in_the_trunk(commit, &base) {
            return Standing::Borrowed;
        }
        if base == trunk.commit {
            return Standing::NotShown;
        }

        match find_copy(self.check, &base, commit, &trunk.commit) {
            Some(copy) => Standing::Landed(Landing {
                commit: copy.id,
                time: Some(copy.time),
                branch_tip: commit.to_owned(),
            }),
            None => Standing::NotShown,
        }
    }

    /// Whether the branch has moved on since the handoff to a commit with just the trunk's files,
    /// as it does when the trunk is merged into it after a squash.
    fn only_took_in_the_trunk(&self, commit: &str, base: &str) -> bool {
        let same_files = ["diff-tree", "--quiet", base, commit, "--"];
        !commit.starts_with(self.commit) && self.check.git(&same_files).is_some()
    }

    /// How a commit stands that is in the trunk's history. That alone shows no merge, since a branch
    /// that never had a commit of its own points at such a commit too.
    fn standing_within_trunk(&self, commit: &str, trunk: &Tip) -> Standing {
        if let Some(landing) = self.merge_commit(commit, trunk) {
            return Standing::Landed(landing);
        }
        if !self.log.made(commit) && !self.was_fast_forwarded(commit, trunk) {
            return Standing::Borrowed;
        }

        Standing::Landed(Landing {
            commit: commit.to_owned(),
            time: None,
            branch_tip: commit.to_owned(),
        })
    }

    /// The newest merge that names the branch, and brought in this commit or later ones.
    fn merge_commit(&self, commit: &str, trunk: &Tip) -> Option<Landing> {
        let log = self.check.git(&[
            "log",
            "--merges",
            "--ancestry-path",
            "--format=%H %ct %P%x00%s",
            &format!("{commit}..{}", trunk.commit),
            "--",
        ])?;

        for (ids, subject) in log.lines().filter_map(|line| line.split_once('\0')) {
            let ids: Vec<_> = ids.split(' ').collect();
            if let [merge, time, _first_parent, merged, ..] = ids[..]
                && merged_branch(subject) == Some(self.name)
                && self.check.is_ancestor(commit, merged) == Some(true)
            {
                return Some(Landing {
                    commit: merge.to_owned(),
                    time: time.parse().ok(),
                    branch_tip: merged.to_owned(),
                });
            }
        }
        None
    }

    fn was_fast_forwarded(&self, commit: &str, trunk: &Tip) -> bool {
        let reflog = self.repository.reflog(&trunk.reference);
        !self.log.was_cut_at(commit)
            && reflog.iter().any(|entry| {
                entry.new == commit
                    && entry.fast_forwarded_to().map(bare_branch_name) == Some(self.name)
            })
    }
}

/// The branch that a merge's subject names, as git, GitLab, GitHub and Bitbucket word it.
fn merged_branch(subject: &str) -> Option<&str> {
    for opening in ["Merge branch '", "Merge remote-tracking branch '"] {
        if let Some(rest) = subject.strip_prefix(opening) {
            return rest.split('\'').next().map(bare_branch_name);
        }
    }

    if let Some(rest) = subject.strip_prefix("Merge pull request #") {
        let (_number, source) = rest.split_once(" from ")?;
        let (_owner, branch) = source.split_once('/')?;
        return branch.split(' ').next();
    }
    subject.strip_prefix("Merged in ")?.split(' ').next()
}

fn landed_before_handoff(check: &Check, landing: &Landing, trunk_then: &[String]) -> bool {
    if trunk_then.is_empty() {
        return landing.time.is_some_and(|time| time < check.written());
    }
    trunk_then
        .iter()
        .any(|then| check.is_ancestor(&landing.commit, then) == Some(true))
}

/// Whether a file that the handoff names held something that neither its commit nor the merge has.
fn has_uncommitted_work(check: &Check, commit: &str, landing: &Landing) -> bool {
    let files = check.handoff.body.files.iter();
    let regular_files = files.filter(|file| file.bytes.is_some());

    regular_files.take(COMPARED_FILES).any(|file| {
        !may_hold(check, commit, file)
            && !may_hold(check, &landing.commit, file)
            && !is_ignored(check, &file.path)
            && !was_deleted_by(check, commit, &file.path)
    })
}

fn may_hold(check: &Check, commit: &str, file: &FileHash) -> bool {
    let Some(text) = check.file_at(commit, &file.path) else {
        return false;
    };

    let is_comparable =
        !text.contains(['\0', char::REPLACEMENT_CHARACTER]) && !text.starts_with(LFS_POINTER);
    !is_comparable || Hash::of(text.replace("\r\n", "\n")) == file.hash
}

fn is_ignored(check: &Check, path: &str) -> bool {
    check.git(&["check-ignore", "-q", "--", path]).is_some()
}

/// An update keeps the hash of a file that has moved, which is no uncommitted work.
fn was_deleted_by(check: &Check, commit: &str, path: &str) -> bool {
    !check.handoff.body.follows.is_empty()
        && check.file_at(commit, path).is_none()
        && check.deletion_of(path, commit).is_some()
}
