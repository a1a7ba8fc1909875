//! A git remote. Chunks are blobs under `refs/handoff/`, moved by the user's own git.
//!
//! Each push makes a ref named after its own commit, and drops the ref of that commit's parent. So
//! no two stores ever write one ref, not even copies of each other, and each keeps only one.

use std::collections::BTreeSet;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Stdio};
use std::time::Instant;

use serde::{Deserialize, Serialize};

use super::chunk::{Arrival, Chunk};
use super::remote::Remote;
use crate::error::{Error, ErrorKind, IoContext, Result};
use crate::event::Hash;
use crate::project::git;
use crate::text::json;

const REFS: &str = "refs/handoff/chunks";

#[derive(Default, Serialize, Deserialize)]
struct Position {
    /// Commits all of whose chunks have been taken in.
    seen: BTreeSet<String>,
    /// The last that this store pushed.
    own: Option<String>,
}

pub struct Git {
    dir: PathBuf,
    name: String,
    deadline: Option<Instant>,
    position: Position,
    /// The commits that the remote's refs name.
    tips: BTreeSet<String>,
    /// Each new blob's id and name, the newest first.
    unseen: Vec<String>,
    reader: Option<BlobReader>,
}

/// One `git cat-file` that serves every blob, since a process for each would be slow.
struct BlobReader {
    child: Child,
    output: BufReader<ChildStdout>,
}

/// A hash of where the named remote fetches from and pushes to.
pub fn urls_of(dir: &Path, name: &str) -> Result<Hash> {
    let listing = git::read(dir, &["remote", "-v"])?;
    let urls: String = listing
        .lines()
        .filter_map(|line| line.strip_prefix(name)?.strip_prefix('\t'))
        .collect();

    if urls.is_empty() {
        return Err(Error::not_found(
            format!("git has no remote `{name}`"),
            "name one from `git remote`, or give --dir PATH or a nats:// URL",
        ));
    }
    Ok(Hash::of(urls))
}

impl Git {
    pub fn new(dir: PathBuf, name: String, deadline: Option<Instant>) -> Self {
        Self {
            dir,
            name,
            deadline,
            position: Position::default(),
            tips: BTreeSet::new(),
            unseen: Vec::new(),
            reader: None,
        }
    }

    fn run(&self, arguments: &[&str], stdin: &str) -> Result<String> {
        let mut command = git::command(&self.dir);
        // The commits are only carriers, and must not depend on the user having set a name.
        for who in ["AUTHOR", "COMMITTER"] {
            command
                .env(format!("GIT_{who}_NAME"), "handoff")
                .env(format!("GIT_{who}_EMAIL"), "");
        }
        command.args(["-c", "gc.auto=0", "-c", "maintenance.auto=false"]);

        // A sync with a deadline must not wait on a prompt or on one of the user's programs.
        if self.deadline.is_some() {
            command.env("GIT_TERMINAL_PROMPT", "0");
            command.args(["-c", "core.hooksPath=/dev/null"]);
            command.args(["-c", "core.fsmonitor=false"]);
        }
        command.args(arguments);

        match git::output_of(&mut command, arguments, stdin.as_bytes(), self.deadline) {
            Ok(output) => Ok(String::from_utf8_lossy(&output).trim_end().to_owned()),
            Err(error) => Err(Error::new(
                ErrorKind::Io,
                error.cause(),
                "nothing is lost; see to that, then run `handoff sync` again",
            )),
        }
    }

    /// What can be reached from some commits and not from others.
    fn rev_list(
        &self,
        option: &str,
        from: &BTreeSet<String>,
        not_from: &BTreeSet<String>,
    ) -> Result<String> {
        if from.is_subset(not_from) {
            return Ok(String::new());
        }

        let mut revisions = String::new();
        for commit in from.difference(not_from) {
            revisions += &format!("{commit}\n");
        }
        for commit in not_from {
            revisions += &format!("^{commit}\n");
        }
        self.run(&["rev-list", "--stdin", option], &revisions)
    }

    /// Fetches the remote's refs, and gives the commits that they name.
    fn fetch_tips(&self) -> Result<BTreeSet<String>> {
        let tracking = format!("refs/handoff/remotes/{:.12}", Hash::of(&self.name));
        let refspec = format!("+{REFS}/*:{tracking}/*");
        let arguments = [
            "--quiet",
            "--prune",
            "--no-prune-tags",
            "--no-tags",
            "--no-filter",
            "--no-write-fetch-head",
            "--recurse-submodules=no",
            "--refmap=",
            "--",
            &self.name,
            &refspec,
        ];
        let fetch = |command: &[&str]| self.run(&[command, &arguments].concat(), "");

        // Unless it is atomic, git prunes first, forgets what it has, and fetches everything again.
        // The second try is for an older git, and for a ref that another store drops between its
        // being listed and being asked for.
        if fetch(&["fetch", "--atomic"]).is_err() {
            fetch(&["fetch"])?;
        }

        let tips = self.run(&["for-each-ref", "--format=%(objectname)", &tracking], "")?;
        Ok(tips.lines().map(str::to_owned).collect())
    }

    fn read_chunk(&mut self, id: &str, name: &str) -> io::Result<Arrival> {
        let reader = match &mut self.reader {
            Some(reader) => reader,
            None => self.reader.insert(BlobReader::start(&self.dir)?),
        };
        reader.read_chunk(id, name)
    }

    /// Makes a commit that holds only these chunks, and gives its id.
    fn commit(&self, chunks: &[Chunk], parent: Option<&str>) -> Result<String> {
        let mut entries = Vec::new();
        for chunk in chunks {
            let blob = self.run(
                &["hash-object", "-w", "--no-filters", "--stdin"],
                &chunk.text,
            )?;
            entries.push(format!("100644 blob {blob}\t{}\n", chunk.name()));
        }
        let tree = self.run(&["mktree"], &entries.concat())?;

        let mut arguments = vec!["commit-tree", "--no-gpg-sign", &tree];
        if let Some(parent) = parent {
            arguments.extend(["-p", parent]);
        }
        self.run(&arguments, "Handoff Ledger events\n")
    }

    /// Makes the commit's ref, and drops its parent's if the remote allows.
    fn push_commit(&self, commit: &str, parent: Option<&str>) -> Result<()> {
        let make_ref = format!("{commit}:{REFS}/{commit}");
        let mut refspecs = vec![make_ref];
        if let Some(parent) = parent
            && self.tips.contains(parent)
        {
            refspecs.push(format!(":{REFS}/{parent}"));
        }

        // A server may refuse to drop a ref, or a copy of this store may have dropped it just now.
        if self.push(&refspecs).is_err() {
            self.push(&refspecs[..1])?;
        }
        Ok(())
    }

    fn push(&self, refspecs: &[String]) -> Result<()> {
        let mut arguments = vec![
            "push",
            "--quiet",
            "--no-verify",
            "--no-follow-tags",
            "--recurse-submodules=no",
        ];
        if refspecs.len() > 1 {
            arguments.push("--atomic");
        }
        arguments.extend(["--", &self.name]);
        arguments.extend(refspecs.iter().map(String::as_str));

        self.run(&arguments, "")?;
        Ok(())
    }
}

impl Remote for Git {
    fn open(&mut self, position: &str) -> Result<bool> {
        self.tips = self.fetch_tips()?;

        // The remote has lost something if its tips no longer lead to all that was seen there.
        self.position = serde_json::from_str(position).unwrap_or_default();
        let lost = self.rev_list("-1", &self.position.seen, &self.tips);
        let is_whole = lost.is_ok_and(|lost| lost.is_empty());
        if !is_whole {
            self.position = Position::default();
        }

        let objects = self.rev_list("--objects", &self.tips, &self.position.seen)?;
        let chunks = objects.lines().filter(|line| line.ends_with(".jsonl"));
        self.unseen = chunks.map(str::to_owned).collect();
        Ok(is_whole)
    }

    fn next(&mut self) -> Result<Option<Arrival>> {
        let Some(line) = self.unseen.pop() else {
            self.position.seen.clone_from(&self.tips);
            return Ok(None);
        };

        let (id, name) = line.split_once(' ').unwrap_or_default();
        let arrival = self
            .read_chunk(id, name)
            .doing("read a chunk from the repository at", &self.dir)?;
        Ok(Some(arrival))
    }

    fn publish(&mut self, chunks: &[Chunk]) -> Result<()> {
        let parent = self.position.own.as_deref();
        let commit = self.commit(chunks, parent)?;
        self.push_commit(&commit, parent)?;

        if let Some(parent) = parent {
            self.position.seen.remove(parent);
            self.tips.remove(parent);
        }
        self.position.seen.insert(commit.clone());
        self.tips.insert(commit.clone());
        self.position.own = Some(commit);
        Ok(())
    }

    fn position(&self) -> String {
        json::to_line(&self.position)
    }
}

impl Drop for Git {
    fn drop(&mut self) {
        if let Some(reader) = self.reader.take() {
            reader.stop();
        }
    }
}

impl BlobReader {
    fn start(dir: &Path) -> io::Result<Self> {
        let mut child = git::command(dir)
            .args(["cat-file", "--batch"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let stdout = child.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?;

        Ok(Self {
            child,
            output: BufReader::new(stdout),
        })
    }

    fn read_chunk(&mut self, id: &str, name: &str) -> io::Result<Arrival> {
        if let Some(stdin) = &mut self.child.stdin {
            writeln!(stdin, "{id}")?;
        }

        // Git answers with a line of id, type and length, then the content and a line feed.
        let mut heading = String::new();
        self.output.read_line(&mut heading)?;
        let length = heading.split_whitespace().nth(2);
        let Some(length) = length.and_then(|length| length.parse().ok()) else {
            return Err(io::ErrorKind::InvalidData.into());
        };

        let mut content = self.output.by_ref().take(length);
        let arrival = Chunk::check(name, &mut content);

        // What the check left unread, and the line feed, must not be taken for the next answer.
        content.set_limit(content.limit() + 1);
        io::copy(&mut content, &mut io::sink())?;
        Ok(arrival)
    }

    fn stop(mut self) {
        // Git would never end while it had more to write to an open pipe.
        drop(self.output);
        let _ = self.child.wait();
    }
}
