//! Power cuts and failing operations, at each step of every command that changes the store.

mod disk;

use disk::Disk;

use crate::support::dice::{Dice, soak};
use crate::support::{Project, Run};

const POWER_CUT: i32 = 0;
const EIO: i32 = 5;
const ENOSPC: i32 = 28;
const SECRET: &str = "Private-matter";

struct Scenario {
    /// Makes the ledger, and gives the command that meets the fault.
    prepare: fn(&Project) -> String,
    /// The tasks that were acknowledged before the command, and those that it acknowledges.
    earlier: &'static [&'static str],
    added: &'static [&'static str],
    /// Where the tasks must be found afterwards.
    witness: fn(&Project) -> Project,
}

const APPEND: Scenario = Scenario {
    prepare: |project| {
        project.ok("write --task Earlier");
        "write --task Later".to_owned()
    },
    earlier: &["Earlier"],
    added: &["Later"],
    witness: Project::clone,
};

fn has_tasks(project: &Project, wanted: &[&str]) -> bool {
    let events = project.run("log --json").json_lines();
    wanted
        .iter()
        .all(|task| events.iter().any(|event| event["body"]["task"] == *task))
}

fn files_with_the_secret(project: &Project) -> Vec<String> {
    let mut files = project.files("");
    files.retain(|_, bytes| String::from_utf8_lossy(bytes).contains(SECRET));
    files.into_keys().collect()
}

/// One run of a command on a disk that fails, and then loses power.
#[derive(Debug, Clone, Copy)]
struct Trial {
    /// The number of the operation that fails, from 1. With 0, none does.
    at: usize,
    errno: i32,
    /// Decides what the power cut takes.
    seed: usize,
    /// Whether the disk ignores syncs, as it would if the code had left them out.
    ignores_syncs: bool,
}

impl Trial {
    /// The power is cut only after the command has ended.
    fn after_the_end(seed: usize) -> Self {
        Self {
            at: 0,
            errno: POWER_CUT,
            seed,
            ignores_syncs: false,
        }
    }
}

#[derive(PartialEq)]
enum Fault {
    Met,
    /// The command ended before the operation that was to fail.
    NotReached,
}

fn require(holds: bool, otherwise: &str) -> Result<(), String> {
    if holds {
        Ok(())
    } else {
        Err(otherwise.to_owned())
    }
}

impl Scenario {
    /// Fails with the promise that was broken.
    fn run(&self, trial: Trial) -> Result<Fault, String> {
        let project = Project::new();
        project.git("init -q -b main --template=");
        let command = (self.prepare)(&project);

        let disk = Disk::under(&project);
        let mut failing = disk.failing(&project, trial.at, trial.errno);
        if trial.ignores_syncs {
            failing = failing.with_env("NO_SYNC", 1);
        }
        let run = failing.run(&command);
        disk.lose_power(&mut Dice::new((trial.at, trial.errno, trial.seed)));

        if let Err(broken) = self.check_promises(&project, &command, &run) {
            let report = project.run("verify");
            return Err(format!(
                "{broken}: `{command}`, {trial:?}: {run:?}\n{report:?}"
            ));
        }
        Ok(if disk.has_failed() {
            Fault::Met
        } else {
            Fault::NotReached
        })
    }

    fn check_promises(&self, project: &Project, command: &str, run: &Run) -> Result<(), String> {
        require(
            [0, 4, 137].contains(&run.code),
            "the exit code is not that of an I/O failure",
        )?;
        require(has_tasks(project, self.earlier), "an earlier event is lost")?;

        if run.code != 0 {
            let again = project.run(command);
            let problem = format!("the command cannot be repeated ({})", again.err);
            require(again.code == 0, &problem)?;
        }
        let witness = (self.witness)(project);
        require(
            has_tasks(&witness, self.added),
            "an acknowledged event is lost",
        )?;

        if run.err.contains("run `handoff render`") {
            project.ok("render");
        }
        let holders = files_with_the_secret(project);
        require(
            holders.is_empty(),
            &format!("redacted text is back in {holders:?}"),
        )?;

        let next_write = project.run("write --feature after --task After");
        require(next_write.code == 0, "the next write fails")?;
        require(project.run("verify").code == 0, "the ledger is damaged")?;

        let cached = project.run("log --json").out;
        require(cached.contains("After"), "the next write is not in the log")?;
        project.remove(".handoff/cache");
        let rebuilt = project.run("log --json").out;
        require(cached == rebuilt, "the cache differs from the log")
    }

    fn expect_to_survive(&self, trial: Trial) -> Fault {
        self.run(trial).unwrap_or_else(|broken| panic!("{broken}"))
    }

    /// The quick run gives each operation one kind of fault in turn, and the long one every kind.
    fn survives(&self) {
        let kinds = [POWER_CUT, EIO, POWER_CUT, ENOSPC];

        for seed in 0..soak() {
            for at in 1.. {
                let errno = kinds[(at + seed) % kinds.len()];
                let trial = Trial {
                    at,
                    errno,
                    seed,
                    ignores_syncs: false,
                };
                if self.expect_to_survive(trial) == Fault::NotReached {
                    assert!(at > 6, "the faults are not injected");
                    break;
                }
            }
        }

        for seed in 0..4 * soak() {
            self.expect_to_survive(Trial::after_the_end(seed));
        }
    }
}

#[test]
fn an_append_survives() {
    APPEND.survives();
}

#[test]
fn a_removed_sync_is_caught() {
    let broken = (0..8).find_map(|seed| {
        let trial = Trial {
            ignores_syncs: true,
            ..Trial::after_the_end(seed)
        };
        APPEND.run(trial).err()
    });

    assert!(broken.unwrap().starts_with("an acknowledged event is lost"));
}

#[test]
fn the_first_write_survives() {
    Scenario {
        prepare: |_| "write --task Later".to_owned(),
        earlier: &[],
        ..APPEND
    }
    .survives();
}

#[test]
fn a_recovery_survives() {
    let prepare = |project: &Project| {
        let command = (APPEND.prepare)(project);
        project.append(&project.log_file(), "{\"hash\":\"torn");
        command
    };

    Scenario { prepare, ..APPEND }.survives();
}

#[test]
fn a_redaction_survives() {
    let prepare = |project: &Project| {
        project.ok("write --task Earlier");
        let hash = project.record(&format!("write --feature p --task T --notes {SECRET}"));
        format!("redact {hash} --reason Wrong")
    };

    Scenario {
        prepare,
        added: &[],
        ..APPEND
    }
    .survives();
}

#[test]
fn a_repair_survives() {
    let prepare = |project: &Project| {
        for task in ["Earlier", "Spoilt", "Third"] {
            project.ok(&format!("write --task {task}"));
        }
        project.edit(&project.log_file(), "Spoilt", "Edited");
        "repair".to_owned()
    };

    Scenario {
        prepare,
        earlier: &["Earlier", "Third"],
        added: &[],
        ..APPEND
    }
    .survives();
}

#[test]
fn an_import_survives() {
    let prepare = |project: &Project| {
        project.ok("write --task Earlier");
        project
            .put("a.md", "## Task\nOne\n## Next steps\n- A")
            .put("b.md", "## Task\nTwo\n## Next steps\n- B");
        "import a.md b.md".to_owned()
    };

    Scenario {
        prepare,
        added: &["One", "Two"],
        ..APPEND
    }
    .survives();
}

const SYNC: &str = "sync --dir ../drive";

fn with_a_peer(project: &Project) -> String {
    project.ok("write --task Earlier");

    let peer = project.at("../peer");
    peer.ok("write --task Theirs");
    peer.ok(SYNC);
    SYNC.to_owned()
}

#[test]
fn what_a_sync_receives_survives() {
    Scenario {
        prepare: with_a_peer,
        added: &["Theirs"],
        ..APPEND
    }
    .survives();
}

#[test]
fn what_a_sync_sends_survives() {
    let witness = |project: &Project| {
        let third = project.at("../third");
        third.ok(SYNC);
        third
    };

    Scenario {
        prepare: with_a_peer,
        added: &["Earlier", "Theirs"],
        witness,
        ..APPEND
    }
    .survives();
}
