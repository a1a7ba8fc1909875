//! A scratch project, and the binary run inside it.

pub mod dice;
pub mod forge;
pub mod help;
pub mod mcp;

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;

use serde_json::Value;

pub const VIEW: &str = ".claude/plan-progress.md";
pub const TABLE: &str = "docs/exec-plans/progress.md";
pub const JSONL: &str = ".plan_progress.jsonl";

#[derive(Clone)]
pub struct Project {
    scratch: Arc<tempfile::TempDir>,
    pub root: PathBuf,
    env: Vec<(String, String)>,
}

#[derive(Debug)]
pub struct Run {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl Run {
    pub fn of(command: &mut Command, stdin: &[u8]) -> Self {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let _ = child.stdin.take().unwrap().write_all(stdin);
        let output = child.wait_with_output().unwrap();
        let [out, err] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self {
            code: output.status.code().unwrap_or(-1),
            out,
            err,
        }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "\n{}\n{}", self.out, self.err);
        self
    }

    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        assert!(
            self.out.contains(text),
            "`{text}` is not in:\n{}\n{}",
            self.out,
            self.err
        );
        self
    }

    #[track_caller]
    pub fn omits(self, text: &str) -> Self {
        assert!(
            !self.out.contains(text) && !self.err.contains(text),
            "`{text}` is in:\n{}\n{}",
            self.out,
            self.err
        );
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(
            self.err.contains(text),
            "`{text}` is not in stderr:\n{}",
            self.err
        );
        self
    }

    #[track_caller]
    pub fn quietly(self) -> Self {
        assert_eq!(self.err, "");
        self
    }

    /// What it printed, without the key that changes by the second.
    pub fn timeless(&self) -> String {
        self.out
            .lines()
            .filter(|line| !line.contains("\"age_seconds\""))
            .collect()
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out)
            .unwrap_or_else(|error| panic!("{error}:\n{}\n{}", self.out, self.err))
    }
}

impl Project {
    /// An empty folder.
    pub fn new() -> Self {
        let scratch = Arc::new(tempfile::tempdir().unwrap());
        Self {
            root: scratch.path().canonicalize().unwrap(),
            scratch,
            env: Vec::new(),
        }
        .at("project")
    }

    /// A repository with one commit on `main`.
    pub fn with_git() -> Self {
        let project = Self::new();
        project.git("init -q -b main");
        project.put("README.md", "A project.\n").commit("Start");
        project
    }

    /// The same scratch area, seen from another folder.
    pub fn at(&self, path: &str) -> Self {
        fs::create_dir_all(self.path(path)).unwrap();
        Self {
            root: self.path(path).canonicalize().unwrap(),
            ..self.clone()
        }
    }

    pub fn with_env(&self, name: &str, value: impl ToString) -> Self {
        let mut project = self.clone();
        project.env.push((name.to_owned(), value.to_string()));
        project
    }

    pub fn program(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(&self.root)
            .env_clear()
            .env("HOME", self.scratch.path())
            .env("GIT_CONFIG_NOSYSTEM", "1");
        command.envs(
            ["PATH", "SYSTEMROOT"]
                .iter()
                .filter_map(|name| Some((name, std::env::var_os(name)?))),
        );
        for who in ["AUTHOR", "COMMITTER"] {
            command
                .env(format!("GIT_{who}_NAME"), "test")
                .env(format!("GIT_{who}_EMAIL"), "test@example.invalid");
        }
        command.envs(self.env.iter().cloned());
        command
    }

    /// `handoff` with arguments split as a shell would.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_handoff"));
        command.args(shlex::split(arguments).unwrap());
        command
    }

    pub fn run(&self, arguments: &str) -> Run {
        self.pipe(arguments, "")
    }

    pub fn pipe(&self, arguments: &str, stdin: impl AsRef<[u8]>) -> Run {
        Run::of(&mut self.command(arguments), stdin.as_ref())
    }

    #[track_caller]
    pub fn ok(&self, arguments: &str) -> Run {
        self.run(arguments).exits(0)
    }

    #[track_caller]
    pub fn json(&self, arguments: &str) -> Value {
        self.ok(&format!("--json {arguments}")).json()
    }

    /// Runs a write, and gives its event's hash.
    #[track_caller]
    pub fn record(&self, arguments: &str) -> String {
        self.json(arguments)["hash"].as_str().unwrap().to_owned()
    }

    /// The ledger's events, oldest first.
    pub fn events(&self) -> Vec<Value> {
        self.ok("log --json")
            .out
            .lines()
            .rev()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }

    #[track_caller]
    pub fn git(&self, arguments: &str) -> String {
        Run::of(
            self.program("git").args(shlex::split(arguments).unwrap()),
            b"",
        )
        .exits(0)
        .out
    }

    #[track_caller]
    pub fn commit(&self, subject: &str) {
        self.git("add -A");
        self.git(&format!("commit -q --allow-empty -m '{subject}'"));
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.root.join(path)
    }

    pub fn put(&self, path: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), content).unwrap();
        self
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    /// Replaces a text, which must be there, wherever a file holds it.
    #[track_caller]
    pub fn edit(&self, path: &str, old: &str, new: &str) -> &Self {
        let text = self.read(path);
        assert!(text.contains(old), "`{old}` is not in {path}:\n{text}");
        self.put(path, text.replace(old, new))
    }

    /// Overwrites each database in the cache but the state's own. There must be one.
    #[track_caller]
    pub fn damage_search_indexes(&self) {
        let names: Vec<_> = self
            .files(".handoff/cache")
            .into_keys()
            .filter(|name| name.ends_with(".sqlite") && !name.ends_with("/index.sqlite"))
            .collect();
        assert!(!names.is_empty(), "the cache holds no search index");

        for name in names {
            self.put(&name, "garbage".repeat(2000));
        }
    }

    pub fn append(&self, path: &str, text: &str) {
        self.put(path, self.read(path) + text);
    }

    pub fn remove(&self, path: &str) {
        fs::remove_dir_all(self.path(path))
            .or_else(|_| fs::remove_file(self.path(path)))
            .unwrap();
    }

    /// Every file below a folder, by its path in the project.
    pub fn files(&self, below: &str) -> BTreeMap<String, Vec<u8>> {
        let name = |path: &Path| {
            path.strip_prefix(&self.root)
                .unwrap()
                .to_str()
                .unwrap()
                .replace('\\', "/")
        };
        let entries = ignore::WalkBuilder::new(self.path(below))
            .standard_filters(false)
            .build()
            .flatten();
        entries
            .filter(|entry| entry.path().is_file())
            .map(|entry| (name(entry.path()), fs::read(entry.path()).unwrap()))
            .collect()
    }

    /// The files outside the store and git's folder.
    pub fn views(&self) -> BTreeMap<String, Vec<u8>> {
        self.files("")
            .into_iter()
            .filter(|(name, _)| !name.starts_with(".handoff/") && !name.starts_with(".git/"))
            .collect()
    }

    pub fn displaced(&self) -> String {
        self.files(".handoff/displaced")
            .values()
            .map(|bytes| String::from_utf8_lossy(bytes))
            .collect()
    }

    /// The log's only file.
    #[track_caller]
    pub fn log_file(&self) -> String {
        let names: Vec<_> = self
            .files(".handoff/log")
            .into_keys()
            .filter(|name| name.ends_with(".jsonl"))
            .collect();
        assert_eq!(names.len(), 1, "{names:?}");
        names[0].clone()
    }

    /// Deleting the cache and every view, then rendering, must give the same bytes.
    #[track_caller]
    pub fn assert_views_come_back(&self, views: &[&str]) {
        let before = self.views();
        views
            .iter()
            .chain(&[".handoff/cache"])
            .for_each(|view| self.remove(view));
        self.ok("render").quietly();
        let text = |files: BTreeMap<String, Vec<u8>>| {
            files
                .into_iter()
                .map(|(name, bytes)| (name, String::from_utf8_lossy(&bytes).into_owned()))
                .collect::<Vec<_>>()
        };
        assert_eq!(text(self.views()), text(before));
    }
}

/// Both objects must have each of these keys, with the same value.
#[track_caller]
pub fn assert_same_keys(ours: &Value, theirs: &Value, keys: &[&str]) {
    for key in keys {
        assert!(ours.get(key).is_some(), "`{key}` is not in {ours}");
        assert_eq!(ours[key], theirs[key], "{key}");
    }
}

/// Settings that make a property test the same on every run.
pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config {
        cases,
        rng_seed,
        failure_persistence: None,
        ..Default::default()
    }
}
