//! A process that stops at each point where another could change the store under it.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use crate::support::{Project, Run};

const PATIENCE: Duration = Duration::from_secs(60);

pub struct Stepped {
    child: Child,
    folder: tempfile::TempDir,
    /// How many pauses it has been let through.
    passed: usize,
}

impl Stepped {
    pub fn start(project: &Project, arguments: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let pauses = folder.path().join("pauses");
        fs::create_dir(&pauses).unwrap();

        let child = project
            .command(arguments)
            .env("HANDOFF_TEST_PAUSE_DIR", pauses)
            .stdin(Stdio::null())
            .stdout(File::create(folder.path().join("out")).unwrap())
            .stderr(File::create(folder.path().join("err")).unwrap())
            .spawn()
            .unwrap();
        Self {
            child,
            folder,
            passed: 0,
        }
    }

    /// Waits until it pauses, and names the point. `None` if it has ended.
    pub fn pause(&mut self) -> Option<String> {
        let deadline = Instant::now() + PATIENCE;
        loop {
            let written = fs::read_to_string(self.pause_file()).unwrap_or_default();
            if let Some(point) = written.strip_suffix('\n') {
                return Some(point.to_owned());
            }
            if self.child.try_wait().unwrap().is_some() {
                return None;
            }

            assert!(Instant::now() < deadline, "it neither pauses nor ends");
            std::thread::sleep(Duration::from_millis(1));
        }
    }

    /// Lets it through the pause that it is at.
    pub fn step(&mut self) {
        fs::remove_file(self.pause_file()).unwrap();
        self.passed += 1;
    }

    /// Lets it run until it pauses at this point.
    #[track_caller]
    pub fn run_to(&mut self, point: &str) {
        loop {
            match self.pause() {
                Some(reached) if reached == point => return,
                Some(_) => self.step(),
                None => panic!("it ended without coming to `{point}`: {}", self.read("err")),
            }
        }
    }

    /// Lets it run on without any more pauses.
    pub fn release(&mut self) {
        let folder = self.folder.path();
        fs::rename(folder.join("pauses"), folder.join("released")).unwrap();
    }

    pub fn printed(&self) -> String {
        self.read("out")
    }

    pub fn finish(mut self) -> Run {
        self.release();
        let status = self.child.wait().unwrap();

        Run {
            code: status.code().expect("it was not killed"),
            out: self.read("out"),
            err: self.read("err"),
        }
    }

    fn pause_file(&self) -> PathBuf {
        self.folder.path().join(format!("pauses/{}", self.passed))
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.folder.path().join(name)).unwrap()
    }
}

/// Dropping it is how a test kills a process at a pause.
impl Drop for Stepped {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
