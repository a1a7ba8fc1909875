//! A scratch project, and the binary run inside it.

pub mod dice;
pub mod forge;
pub mod help;
pub mod mcp;

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::Arc;

use serde_json::Value;

pub const VIEW: &str = ".claude/plan-progress.md";
pub const TABLE: &str = "docs/exec-plans/progress.md";
pub const JSONL: &str = ".plan_progress.jsonl";

/// The code of a [`Run`] whose process gave none.
const KILLED_BY_SIGNAL: i32 = -1;

/// A folder in a scratch area, which is also the home folder of every program run there.
#[derive(Clone)]
pub struct Project {
    scratch: Arc<tempfile::TempDir>,
    pub root: PathBuf,
    env: Vec<(String, String)>,
}

/// How a process ended. The checks return it, so that they can be chained.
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
            // `.ci/platforms` knows a test that needs git by these words.
            .unwrap_or_else(|error| panic!("cannot start {:?}: {error}", command.get_program()));

        // A command may refuse, and end, before it has read its input.
        let _ = child.stdin.take().unwrap().write_all(stdin);
        let output = child.wait_with_output().unwrap();

        Self {
            code: output.status.code().unwrap_or(KILLED_BY_SIGNAL),
            out: String::from_utf8(output.stdout).unwrap(),
            err: String::from_utf8(output.stderr).unwrap(),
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

    /// What it printed, as one JSON value a line.
    pub fn json_lines(&self) -> Vec<Value> {
        json_lines(&self.out)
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
        let top = Self {
            root: dunce::canonicalize(scratch.path()).unwrap(),
            scratch,
            env: Vec::new(),
        };
        top.at("project")
    }

    /// A repository with one commit on `main`.
    pub fn with_git() -> Self {
        let project = Self::new();
        project.git("init -q -b main");
        project.put("README.md", "A project.\n").commit("Start");
        project
    }

    /// Gives the repository an empty, bare remote named `origin`, and returns that.
    pub fn add_origin(&self) -> Self {
        self.git("init -q --bare -b main ../remote.git");
        self.git("remote add origin ../remote.git");
        self.at("../remote.git")
    }

    /// The same scratch area, seen from another folder.
    pub fn at(&self, path: &str) -> Self {
        fs::create_dir_all(self.path(path)).unwrap();
        Self {
            root: dunce::canonicalize(self.path(path)).unwrap(),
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
        if cfg!(windows) {
            command.env("USERPROFILE", self.scratch.path());
        }

        for name in ["PATH", "PATHEXT", "SYSTEMROOT", "TEMP"] {
            if let Some(value) = std::env::var_os(name) {
                command.env(name, value);
            }
        }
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
        let mut events = self.ok("log --json").json_lines();
        events.reverse();
        events
    }

    #[track_caller]
    pub fn git(&self, arguments: &str) -> String {
        let mut git = self.program("git");
        git.args(shlex::split(arguments).unwrap());
        Run::of(&mut git, b"").exits(0).out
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

    #[track_caller]
    pub fn read_json(&self, path: &str) -> Value {
        serde_json::from_str(&self.read(path)).unwrap()
    }

    /// Writes files that [`Self::files`] gave, here or in another project.
    pub fn put_all(&self, files: &BTreeMap<String, Vec<u8>>) {
        for (path, content) in files {
            self.put(path, content);
        }
    }

    pub fn append(&self, path: &str, text: &str) {
        self.put(path, self.read(path) + text);
    }

    pub fn remove(&self, path: &str) {
        let path = self.path(path);
        if path.is_dir() {
            fs::remove_dir_all(path).unwrap();
        } else {
            fs::remove_file(path).unwrap();
        }
    }

    /// Every file below a folder, by its path in the project.
    pub fn files(&self, below: &str) -> BTreeMap<String, Vec<u8>> {
        let walk = ignore::WalkBuilder::new(self.path(below))
            .standard_filters(false)
            .build();

        let mut files = BTreeMap::new();
        for entry in walk.flatten() {
            let path = entry.path();
            if path.is_file() {
                let name = path.strip_prefix(&self.root).unwrap().to_str().unwrap();
                files.insert(name.replace('\\', "/"), fs::read(path).unwrap());
            }
        }
        files
    }

    /// The files outside the store and git's folder.
    pub fn views(&self) -> BTreeMap<String, Vec<u8>> {
        self.files("")
            .into_iter()
            .filter(|(name, _)| !name.starts_with(".handoff/") && !name.starts_with(".git/"))
            .collect()
    }

    /// The text of every file below a folder, run together.
    pub fn text_below(&self, folder: &str) -> String {
        self.files(folder)
            .values()
            .map(|bytes| String::from_utf8_lossy(bytes))
            .collect()
    }

    pub fn displaced(&self) -> String {
        self.text_below(".handoff/displaced")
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

        for view in views {
            self.remove(view);
        }
        self.remove(".handoff/cache");
        self.ok("render").quietly();

        assert_eq!(as_text(self.views()), as_text(before));
    }
}

/// Makes files readable in the message of a failed comparison.
fn as_text(files: BTreeMap<String, Vec<u8>>) -> BTreeMap<String, String> {
    files
        .into_iter()
        .map(|(name, bytes)| (name, String::from_utf8_lossy(&bytes).into_owned()))
        .collect()
}

pub fn json_lines(text: &str) -> Vec<Value> {
    text.lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

/// The string that each object of a list has under this key.
#[track_caller]
pub fn field_of_each(list: &Value, key: &str) -> Vec<String> {
    let objects = list.as_array().unwrap();
    objects
        .iter()
        .map(|object| object[key].as_str().unwrap().to_owned())
        .collect()
}

#[track_caller]
pub fn assert_contains(text: &str, part: &str) {
    assert!(text.contains(part), "`{part}` is not in:\n{text}");
}

#[track_caller]
pub fn assert_lacks(text: &str, part: &str) {
    assert!(!text.contains(part), "`{part}` is in:\n{text}");
}

/// The object must have each of the expected members, and may have others.
#[track_caller]
pub fn assert_fields(object: &Value, expected: Value) {
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(object.get(key), Some(value), "`{key}` in {object}");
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
