//! Facts about the git repository, read from its files where that is possible: starting `git` takes
//! longer than a whole command of ours.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Instant;

use super::command::reading;

#[derive(Debug, Clone)]
pub struct Repository {
    /// The top of this working tree.
    pub top: PathBuf,
    git_dir: PathBuf,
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
        if fs::metadata(&dot_git).ok()?.is_dir() {
            let repository = Self {
                top: top.to_owned(),
                git_dir: dot_git.clone(),
                common_dir: dot_git,
            };
            return repository
                .git_dir
                .join("HEAD")
                .exists()
                .then_some(repository);
        }
        let git_dir = top
            .join(read_line(&dot_git)?.strip_prefix("gitdir:")?.trim())
            .canonicalize()
            .ok()?;
        let common_dir = read_line(&git_dir.join("commondir"))
            .and_then(|common| git_dir.join(common).canonicalize().ok());
        Some(Self {
            top: top.to_owned(),
            common_dir: common_dir.unwrap_or_else(|| git_dir.clone()),
            git_dir,
        })
    }

    /// The first working tree; a bare repository has none.
    pub fn main_worktree(&self) -> Option<PathBuf> {
        if self.git_dir == self.common_dir {
            return Some(self.top.clone());
        }
        let config = ["config", "config.worktree"]
            .map(|name| fs::read_to_string(self.common_dir.join(name)).unwrap_or_default())
            .join("\n");
        let setting = |key: &str| {
            config.lines().find_map(|line| {
                Some(
                    line.trim()
                        .strip_prefix(key)?
                        .trim_start()
                        .strip_prefix('=')?
                        .trim(),
                )
            })
        };
        match (setting("bare"), setting("worktree")) {
            (Some("true"), _) => None,
            (_, Some(worktree)) => self.common_dir.join(worktree).canonicalize().ok(),
            _ => self
                .common_dir
                .parent()
                .filter(|_| self.common_dir.ends_with(".git"))
                .map(Path::to_owned),
        }
    }

    pub fn is_linked(&self) -> bool {
        self.git_dir != self.common_dir
    }

    /// When the clone or worktree was made, in seconds, by a file that git writes only then.
    pub fn made(&self) -> Option<u64> {
        let file = if self.git_dir == self.common_dir {
            self.git_dir.join("description")
        } else {
            self.top.join(".git")
        };
        Some(
            file.metadata()
                .ok()?
                .modified()
                .ok()?
                .duration_since(std::time::UNIX_EPOCH)
                .ok()?
                .as_secs(),
        )
    }

    pub fn checkout(&self) -> Checkout {
        let Some(head) = read_line(&self.git_dir.join("HEAD")) else {
            return Checkout::default();
        };
        let Some(reference) = head.strip_prefix("ref: ") else {
            return Checkout {
                branch: self.rebased_branch(),
                commit: Some(head).filter(|head| is_object_id(head)),
            };
        };
        // A reftable repository keeps its references where only git can read them.
        if reference == "refs/heads/.invalid" {
            let line =
                |arguments: &[&str]| self.run(arguments).map(|output| output.trim().to_owned());
            return Checkout {
                branch: line(&["symbolic-ref", "-q", "--short", "HEAD"]),
                commit: line(&["rev-parse", "-q", "--verify", "HEAD"]),
            };
        }
        let commit = match read_line(&self.common_dir.join(reference)) {
            Some(id) if is_object_id(&id) => Some(id),
            Some(_) => self
                .run(&["rev-parse", "-q", "--verify", "HEAD"])
                .map(|id| id.trim().to_owned()),
            None => self.packed(reference),
        };
        Checkout {
            branch: reference.strip_prefix("refs/heads/").map(str::to_owned),
            commit,
        }
    }

    /// In the middle of a rebase the work still belongs to its branch.
    fn rebased_branch(&self) -> Option<String> {
        let name = ["rebase-merge", "rebase-apply"]
            .iter()
            .find_map(|dir| read_line(&self.git_dir.join(dir).join("head-name")))?;
        name.strip_prefix("refs/heads/").map(str::to_owned)
    }

    fn packed(&self, reference: &str) -> Option<String> {
        let packed = fs::read(self.common_dir.join("packed-refs")).ok()?;
        let end = memchr::memmem::find(&packed, format!(" {reference}\n").as_bytes())?;
        let start = memchr::memrchr(b'\n', &packed[..end]).map_or(0, |newline| newline + 1);
        String::from_utf8(packed[start..end].to_vec())
            .ok()
            .filter(|id| is_object_id(id))
    }

    /// The output of a git command that only reads, if it succeeds.
    pub fn run(&self, arguments: &[&str]) -> Option<String> {
        let output = reading(&self.top, arguments).output().ok()?;
        output
            .status
            .success()
            .then(|| String::from_utf8_lossy(&output.stdout).into_owned())
    }

    /// As [`run`](Self::run), in `dir`, and ending git at the deadline.
    pub fn run_until(&self, dir: &Path, arguments: &[&str], deadline: Instant) -> Option<String> {
        let mut child = reading(dir, arguments)
            .stdout(Stdio::piped())
            .spawn()
            .ok()?;
        let (mut stdout, (sender, receiver)) = (child.stdout.take()?, std::sync::mpsc::channel());
        let _ = std::thread::Builder::new().spawn(move || {
            let mut output = Vec::new();
            sender.send(stdout.read_to_end(&mut output).map(|_| output))
        });
        let output = receiver
            .recv_timeout(deadline.saturating_duration_since(Instant::now()))
            .inspect_err(|_| drop(child.kill()));
        child
            .wait()
            .ok()?
            .success()
            .then_some(String::from_utf8_lossy(&output.ok()?.ok()?).into_owned())
    }
}

pub fn is_object_id(text: &str) -> bool {
    (7..=64).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn read_line(path: &Path) -> Option<String> {
    Some(
        String::from_utf8_lossy(&fs::read(path).ok()?)
            .lines()
            .next()?
            .trim()
            .to_owned(),
    )
}
