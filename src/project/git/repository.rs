//! Facts about the git repository, read from its files where that is possible: starting `git` takes
//! longer than a whole command of ours.

use std::fs;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use super::command::read_only_command;
use crate::disk;
use crate::error::Result;
use crate::project::git_config;
use crate::project::special_files::{is_special, refuse_special};

const BRANCH_PREFIX: &str = "refs/heads/";
/// What `HEAD` names in a reftable repository, which keeps its references where only git can read
/// them.
const REFTABLE_HEAD: &str = "refs/heads/.invalid";
/// From an abbreviated id to a whole SHA-256.
const OBJECT_ID_DIGITS: RangeInclusive<usize> = 7..=64;

const CONFIG_FILES: [&str; 2] = ["config", "config.worktree"];
const EXCLUDE_FILE: &str = "info/exclude";
/// Other files in git's folder that nearly every git command reads.
const OTHER_FILES: [&str; 6] = [
    "HEAD",
    "commondir",
    "index",
    "packed-refs",
    "shallow",
    "info/attributes",
];

#[derive(Debug, Clone)]
pub struct Repository {
    /// The top of this working tree.
    pub top: PathBuf,
    pub(in crate::project) git_dir: PathBuf,
    /// The git folder that all worktrees share.
    pub common_dir: PathBuf,
}

/// What is checked out.
#[derive(Debug, Clone, Default)]
pub struct Checkout {
    pub branch: Option<String>,
    pub commit: Option<String>,
}

impl Repository {
    /// The repository whose working tree starts at `top`.
    pub fn at(top: &Path) -> Option<Self> {
        let dot_git = top.join(".git");
        if !fs::metadata(&dot_git).ok()?.is_dir() {
            return Self::named_by_file(top, &dot_git);
        }
        if !dot_git.join("HEAD").exists() {
            return None;
        }

        Some(Self {
            top: top.to_owned(),
            git_dir: dot_git.clone(),
            common_dir: dot_git,
        })
    }

    /// In a linked worktree or a submodule, `.git` is a file that says where the git folder is.
    fn named_by_file(top: &Path, dot_git: &Path) -> Option<Self> {
        let line = first_line(dot_git)?;
        let named = line.strip_prefix("gitdir:")?.trim();
        let git_dir = dunce::canonicalize(top.join(named)).ok()?;

        let common_dir = first_line(&git_dir.join("commondir"))
            .and_then(|common| dunce::canonicalize(git_dir.join(common)).ok())
            .unwrap_or_else(|| git_dir.clone());
        Some(Self {
            top: top.to_owned(),
            git_dir,
            common_dir,
        })
    }

    /// The first working tree; a bare repository has none.
    pub fn main_worktree(&self) -> Option<PathBuf> {
        if !self.is_linked() {
            return Some(self.top.clone());
        }

        let config = CONFIG_FILES
            .map(|name| read_text(&self.common_dir.join(name)).unwrap_or_default())
            .join("\n");
        if setting(&config, "bare") == Some("true") {
            return None;
        }
        if let Some(worktree) = setting(&config, "worktree") {
            return dunce::canonicalize(self.common_dir.join(worktree)).ok();
        }
        if !self.common_dir.ends_with(".git") {
            return None;
        }
        self.common_dir.parent().map(Path::to_owned)
    }

    /// Refuses a special file among those that tell us the branch and where the store is. To take
    /// one for missing would put events on no branch, or in another ledger.
    pub fn refuse_special_files_of_layout(&self) -> Result<()> {
        refuse_special(&self.git_dir.join("HEAD"))?;
        if self.git_dir == self.top.join(".git") {
            return Ok(());
        }

        refuse_special(&self.git_dir.join("commondir"))?;
        for name in CONFIG_FILES {
            refuse_special(&self.common_dir.join(name))?;
        }
        Ok(())
    }

    /// Refuses a special file in git's folder that the `git` program would wait on.
    pub fn refuse_special_files_of_git(&self) -> Result<()> {
        for name in [&CONFIG_FILES[..], &OTHER_FILES, &[EXCLUDE_FILE]].concat() {
            refuse_special(&self.git_dir.join(name))?;
            refuse_special(&self.common_dir.join(name))?;
        }

        if let Some(head) = first_line(&self.git_dir.join("HEAD"))
            && let Some(reference) = head.strip_prefix("ref: ")
        {
            refuse_special(&self.common_dir.join(reference))?;
        }
        Ok(())
    }

    /// The files that are read to learn what the repository ignores besides its `.gitignore` files.
    pub fn exclusion_files(&self) -> [PathBuf; 2] {
        [
            self.git_dir.join("commondir"),
            self.common_dir.join(EXCLUDE_FILE),
        ]
    }

    /// Whether its own git configuration sets `handoff.enabled` to false.
    pub fn has_opted_out(&self) -> bool {
        let config = read_text(&self.common_dir.join("config")).unwrap_or_default();
        let mut settings = git_config::settings(&config).into_iter();

        let last = settings.rfind(|it| it.section == "handoff" && it.key == "enabled");
        let Some(enabled) = last else {
            return false;
        };
        let value = enabled.value.to_lowercase();
        matches!(value.as_str(), "false" | "no" | "off" | "0")
    }

    pub fn is_linked(&self) -> bool {
        self.git_dir != self.common_dir
    }

    /// When the clone or worktree was made, in seconds, by a file that git writes only then.
    pub fn creation_seconds(&self) -> Option<u64> {
        let file = if self.is_linked() {
            self.top.join(".git")
        } else {
            self.git_dir.join("description")
        };

        let modified = file.metadata().ok()?.modified().ok()?;
        let since_1970 = modified.duration_since(UNIX_EPOCH).ok()?;
        Some(since_1970.as_secs())
    }

    pub fn checkout(&self) -> Checkout {
        let Some(head) = first_line(&self.git_dir.join("HEAD")) else {
            return Checkout::default();
        };

        match head.strip_prefix("ref: ") {
            Some(REFTABLE_HEAD) => Checkout {
                branch: self.branch_according_to_git(),
                commit: self.head_according_to_git(),
            },
            Some(reference) => Checkout {
                branch: branch_name(reference),
                commit: self.commit_of_head_reference(reference),
            },
            None => Checkout {
                branch: self.rebased_branch(),
                commit: is_object_id(&head).then_some(head),
            },
        }
    }

    fn commit_of_head_reference(&self, reference: &str) -> Option<String> {
        let loose = self.common_dir.join(reference);
        match first_line(&loose) {
            Some(id) if is_object_id(&id) => Some(id),
            // The reference names another, which is rare enough to leave to git.
            Some(_) => self.head_according_to_git(),
            // A packed reference may be out of date, and counts only where there is no loose one.
            None if is_special(&loose) => None,
            None => self.packed_reference(reference),
        }
    }

    /// This does not use `--short`, which gives `heads/main` where a tag has the branch's name.
    fn branch_according_to_git(&self) -> Option<String> {
        match self.run_for_line(&["symbolic-ref", "-q", "HEAD"]) {
            Some(reference) => branch_name(&reference),
            None => self.rebased_branch(),
        }
    }

    fn head_according_to_git(&self) -> Option<String> {
        self.run_for_line(&["rev-parse", "-q", "--verify", "HEAD"])
    }

    /// In the middle of a rebase the work still belongs to its branch.
    fn rebased_branch(&self) -> Option<String> {
        let reference = ["rebase-merge", "rebase-apply"]
            .iter()
            .find_map(|dir| first_line(&self.git_dir.join(dir).join("head-name")))?;
        branch_name(&reference)
    }

    /// Looks a reference up in `packed-refs`, where each line is an id, a space and a name.
    pub(super) fn packed_reference(&self, reference: &str) -> Option<String> {
        let packed = disk::read_regular(&self.common_dir.join("packed-refs")).ok()?;
        let end = memchr::memmem::find(&packed, format!(" {reference}\n").as_bytes())?;
        let start = memchr::memrchr(b'\n', &packed[..end]).map_or(0, |newline| newline + 1);

        let id = std::str::from_utf8(&packed[start..end]).ok()?;
        is_object_id(id).then(|| id.to_owned())
    }

    /// The output of a git command that only reads, if it succeeds.
    pub fn run(&self, arguments: &[&str]) -> Option<String> {
        self.refuse_special_files_of_git().ok()?;

        let output = read_only_command(&self.top, arguments).output().ok()?;
        if !output.status.success() {
            return None;
        }
        Some(String::from_utf8_lossy(&output.stdout).into_owned())
    }

    pub(super) fn run_for_line(&self, arguments: &[&str]) -> Option<String> {
        let output = self.run(arguments)?;
        Some(output.trim().to_owned())
    }
}

pub fn is_object_id(text: &str) -> bool {
    OBJECT_ID_DIGITS.contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn branch_name(reference: &str) -> Option<String> {
    reference.strip_prefix(BRANCH_PREFIX).map(str::to_owned)
}

/// The value of the first `key = value` in a git configuration, whichever section it is in.
fn setting<'a>(config: &'a str, key: &str) -> Option<&'a str> {
    config
        .lines()
        .filter_map(|line| line.split_once('='))
        .find(|(name, _)| name.trim() == key)
        .map(|(_, value)| value.trim())
}

fn read_text(path: &Path) -> Option<String> {
    String::from_utf8(disk::read_regular(path).ok()?).ok()
}

pub(super) fn first_line(path: &Path) -> Option<String> {
    let bytes = disk::read_regular(path).ok()?;
    let text = String::from_utf8_lossy(&bytes);
    let line = text.lines().next()?;
    Some(line.trim().to_owned())
}
