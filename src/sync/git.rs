//! A git remote. Chunks are blobs under `refs/handoff/`, moved by the user's own git.
//!
//! Each push makes a ref named after its own commit, and drops the ref of that commit's parent. So no two
//! stores ever write one ref, not even copies of each other, and each keeps only one.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::PathBuf;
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
    tips: BTreeSet<String>,
    /// Each new blob's id and name, the newest first.
    unseen: Vec<String>,
    reader: Option<(Child, BufReader<ChildStdout>)>,
}

/// A hash of where the named remote fetches from and pushes to.
pub fn urls_of(dir: &std::path::Path, name: &str) -> Result<Hash> {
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
        if self.deadline.is_some() {
            command.env("GIT_TERMINAL_PROMPT", "0").args([
                "-c",
                "core.hooksPath=/dev/null",
                "-c",
                "core.fsmonitor=false",
            ]);
        }
        let output = git::output_of(
            command.args(arguments),
            arguments,
            stdin.as_bytes(),
            self.deadline,
        );
        let output = output.map_err(|error| {
            Error::new(
                ErrorKind::Io,
                error.cause(),
                "nothing is lost; see to that, then run `handoff sync` again",
            )
        })?;
        Ok(String::from_utf8_lossy(&output).trim_end().to_owned())
    }

    /// What can be reached from some commits and not from others.
    fn between(
        &self,
        options: &[&str],
        from: &BTreeSet<String>,
        not_from: &BTreeSet<String>,
    ) -> Result<String> {
        let wanted: String = from
            .difference(not_from)
            .map(|commit| format!("{commit}\n"))
            .collect();
        let unwanted: String = not_from
            .iter()
            .map(|commit| format!("^{commit}\n"))
            .collect();
        if wanted.is_empty() {
            Ok(wanted)
        } else {
            self.run(
                &[&["rev-list", "--stdin"], options].concat(),
                &(wanted + &unwanted),
            )
        }
    }

    fn blob(&mut self, id: &str, name: &str) -> std::io::Result<Arrival> {
        let (child, output) = match &mut self.reader {
            Some(reader) => reader,
            None => {
                let mut child = git::command(&self.dir)
                    .args(["cat-file", "--batch"])
                    .stdin(Stdio::piped())
                    .stdout(Stdio::piped())
                    .spawn()?;
                let output =
                    BufReader::new(child.stdout.take().ok_or(std::io::ErrorKind::BrokenPipe)?);
                self.reader.insert((child, output))
            }
        };
        child
            .stdin
            .iter_mut()
            .try_for_each(|stdin| writeln!(stdin, "{id}"))?;
        let mut heading = String::new();
        output.read_line(&mut heading)?;
        let length: u64 = heading
            .split_whitespace()
            .nth(2)
            .and_then(|length| length.parse().ok())
            .ok_or(std::io::ErrorKind::InvalidData)?;
        let mut content = output.take(length);
        let arrival = Chunk::check(name, &mut content);
        content.set_limit(content.limit() + 1);
        std::io::copy(&mut content, &mut std::io::sink()).map(|_| arrival)
    }
}

impl Remote for Git {
    fn open(&mut self, position: &str) -> Result<bool> {
        let tracking = format!("refs/handoff/remotes/{:.12}", Hash::of(&self.name));
        let options = [
            "--quiet",
            "--prune",
            "--no-prune-tags",
            "--no-tags",
            "--no-filter",
            "--no-write-fetch-head",
            "--recurse-submodules=no",
            "--refmap=",
            "--",
        ];
        let refspec = format!("+{REFS}/*:{tracking}/*");
        let fetch =
            |command: &[&str]| self.run(&[command, &options, &[&self.name, &refspec]].concat(), "");
        // Unless it is atomic, git prunes first, forgets what it has, and fetches everything again. The second try is
        // for an older git, and for a ref that another store drops between its being listed and being asked for.
        fetch(&["fetch", "--atomic"]).or_else(|_| fetch(&["fetch"]))?;
        self.tips = self
            .run(&["for-each-ref", "--format=%(objectname)", &tracking], "")?
            .lines()
            .map(str::to_owned)
            .collect();
        self.position = serde_json::from_str(position).unwrap_or_default();
        let is_whole = self
            .between(&["-1"], &self.position.seen, &self.tips)
            .is_ok_and(|lost| lost.is_empty());
        if !is_whole {
            self.position = Position::default();
        }
        let objects = self.between(&["--objects"], &self.tips, &self.position.seen)?;
        self.unseen = objects
            .lines()
            .filter(|line| line.ends_with(".jsonl"))
            .map(str::to_owned)
            .collect();
        Ok(is_whole)
    }

    fn next(&mut self) -> Result<Option<Arrival>> {
        let Some(line) = self.unseen.pop() else {
            self.position.seen.clone_from(&self.tips);
            return Ok(None);
        };
        let (id, name) = line.split_once(' ').unwrap_or_default();
        self.blob(id, name)
            .doing("read a chunk from the repository at", &self.dir)
            .map(Some)
    }

    fn publish(&mut self, chunks: &[Chunk]) -> Result<()> {
        let entry = |chunk: &Chunk| {
            Ok(format!(
                "100644 blob {}\t{}\n",
                self.run(
                    &["hash-object", "-w", "--no-filters", "--stdin"],
                    &chunk.text
                )?,
                chunk.name()
            ))
        };
        let tree = self.run(
            &["mktree"],
            &chunks.iter().map(entry).collect::<Result<String>>()?,
        )?;
        let parent = self.position.own.clone();
        let parents: Vec<_> = parent.iter().flat_map(|parent| ["-p", parent]).collect();
        let commit = self.run(
            &[&["commit-tree", "--no-gpg-sign", &tree][..], &parents].concat(),
            "Handoff Ledger events\n",
        )?;
        let push = |refspecs: &[String]| {
            let options = [
                "push",
                "--quiet",
                "--no-verify",
                "--no-follow-tags",
                "--recurse-submodules=no",
                "--atomic",
                "--",
                &self.name,
            ];
            let options = options
                .into_iter()
                .filter(|option| *option != "--atomic" || refspecs.len() > 1);
            self.run(
                &options
                    .chain(refspecs.iter().map(String::as_str))
                    .collect::<Vec<_>>(),
                "",
            )
        };
        let mut refspecs = vec![format!("{commit}:{REFS}/{commit}")];
        refspecs.extend(
            parent
                .iter()
                .filter(|parent| self.tips.contains(*parent))
                .map(|parent| format!(":{REFS}/{parent}")),
        );
        // A server may refuse to drop a ref, or a copy of this store may have dropped it just now.
        push(&refspecs).or_else(|_| push(&refspecs[..1]))?;
        for known in [&mut self.position.seen, &mut self.tips] {
            parent.iter().for_each(|parent| _ = known.remove(parent));
            known.insert(commit.clone());
        }
        self.position.own = Some(commit);
        Ok(())
    }

    fn position(&self) -> String {
        json::to_line(&self.position)
    }
}

impl Drop for Git {
    fn drop(&mut self) {
        if let Some((mut child, output)) = self.reader.take() {
            drop(output);
            let _ = child.wait();
        }
    }
}
