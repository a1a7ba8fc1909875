//! The manual's examples, run as they are written.
//!
//! A page's `console` blocks are one session, in the repository that "Getting started" makes. A line
//! that starts with `$ ` is a command, and what follows it is all that it prints. A command must
//! succeed, unless it ends with `# exits 1`.

use std::fs;
use std::path::Path;

use crate::promises::assert_snapshot;
use crate::support::{Project, Run};

const OPENING: &str = "```console\n";
const CLOSING: &str = "```\n";
/// 2026-03-02 at 09:00 UTC. Each command runs a minute after the one before.
const START_SECONDS: u64 = 1_772_442_000;

struct Terminal {
    project: Project,
    seconds: u64,
}

impl Terminal {
    fn in_a_new_repository() -> Self {
        let binary = Path::new(env!("CARGO_BIN_EXE_handoff"));
        let folder = binary.parent().unwrap().display();
        let path = format!("{folder}:{}", std::env::var("PATH").unwrap());
        let mut terminal = Self {
            project: Project::new().with_env("PATH", path),
            seconds: START_SECONDS,
        };

        terminal.run("git init -q -b main");
        terminal.run("mkdir src && echo 'pub struct RetryQueue;' > src/queue.rs");
        terminal.run("git add src && git commit -qm 'Add the queue'");
        terminal
    }

    /// What the command prints, on both streams.
    fn run(&mut self, command: &str) -> String {
        self.seconds += 60;
        let git_date = format!("{} +0000", self.seconds);
        let mut shell = self.project.program("sh");
        shell
            .args(["-c", &format!("exec 2>&1\n{command}")])
            .env("TZ", "UTC")
            .env("HANDOFF_TEST_NOW", (self.seconds * 1_000_000).to_string())
            .env("HANDOFF_TEST_SEED", self.seconds.to_string())
            .env("GIT_AUTHOR_DATE", &git_date)
            .env("GIT_COMMITTER_DATE", &git_date);

        let code = i32::from(command.trim_end().ends_with("# exits 1"));
        let run = Run::of(&mut shell, b"");
        assert_eq!(run.code, code, "{command}{}", run.out);

        let home = self.project.root.parent().unwrap();
        run.out.replace(home.to_str().unwrap(), "~")
    }

    /// The block's commands, each with what it prints today.
    fn replay(&mut self, block: &str) -> String {
        let mut replayed = String::new();
        let mut command = String::new();

        for line in block.split_inclusive('\n') {
            if command.is_empty() && !line.starts_with("$ ") {
                continue;
            }

            command += line;
            if !line.ends_with("\\\n") {
                replayed += &command;
                replayed += &self.run(&command["$ ".len()..]);
                command.clear();
            }
        }
        replayed
    }
}

fn with_todays_output(page: &str) -> String {
    let mut terminal = Terminal::in_a_new_repository();
    let mut pieces = page.split(OPENING);
    let mut replayed = pieces.next().unwrap().to_owned();

    for piece in pieces {
        let (block, prose) = piece.split_once(CLOSING).unwrap();
        replayed += &[OPENING, &terminal.replay(block), CLOSING, prose].concat();
    }
    replayed
}

#[test]
fn each_example_prints_what_its_page_shows() {
    let docs = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs");
    let mut pages_with_examples = 0;

    for file in fs::read_dir(&docs).unwrap() {
        let name = file.unwrap().file_name().into_string().unwrap();
        if !name.ends_with(".md") {
            continue;
        }

        let page = fs::read_to_string(docs.join(&name)).unwrap();
        if page.contains(OPENING) {
            assert_snapshot(&format!("docs/{name}"), &with_todays_output(&page));
            pages_with_examples += 1;
        }
    }
    assert!(pages_with_examples > 10);
}
