//! Power cuts and failing operations, at each step of every command that changes the store.

mod disk;

use disk::Disk;

use crate::support::Project;
use crate::support::dice::{Dice, soak};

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

fn tasks(project: &Project) -> Vec<String> {
    let log = project.run("log --json").out;
    let events = log
        .lines()
        .map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap());
    events
        .filter_map(|event| Some(event["body"]["task"].as_str()?.to_owned()))
        .collect()
}

impl Scenario {
    /// Says whether the command got as far as the fault, or else which promise was broken.
    fn trial(
        &self,
        at: usize,
        errno: i32,
        seed: usize,
        without_sync: bool,
    ) -> Result<bool, String> {
        let project = Project::new();
        project.git("init -q -b main --template=");
        let command = (self.prepare)(&project);
        let disk = Disk::under(&project);
        let failing = disk.failing(&project, at, errno);
        let run = if without_sync {
            failing.with_env("NO_SYNC", 1)
        } else {
            failing
        }
        .run(&command);
        disk.lose_power(&mut Dice::new((at, errno, seed)));
        let require = |holds: bool, promise: &str| {
            let trial = format!("`{command}`, operation {at}, errno {errno}, seed {seed}");
            if holds {
                Ok(())
            } else {
                Err(format!(
                    "{promise}: {trial}: {run:?}\n{:?}",
                    project.run("verify")
                ))
            }
        };
        require(
            [0, 4, 137].contains(&run.code),
            "the exit code is not that of an I/O failure",
        )?;
        let has = |project: &Project, wanted: &[&str]| {
            let found = tasks(project);
            wanted
                .iter()
                .all(|task| found.iter().any(|found| found == task))
        };
        require(has(&project, self.earlier), "an earlier event is lost")?;
        if run.code != 0 {
            let again = project.run(&command);
            require(
                again.code == 0,
                &format!("the command cannot be repeated ({})", again.err),
            )?;
        }
        require(
            has(&(self.witness)(&project), self.added),
            "an acknowledged event is lost",
        )?;
        if run.err.contains("run `handoff render`") {
            project.ok("render");
        }
        let holders = project
            .files("")
            .into_iter()
            .filter(|(_, bytes)| String::from_utf8_lossy(bytes).contains(SECRET));
        let holders: Vec<_> = holders.map(|(name, _)| name).collect();
        require(
            holders.is_empty(),
            &format!("redacted text is back in {holders:?}"),
        )?;
        require(
            project.run("write --feature after --task After").code == 0,
            "the next write fails",
        )?;
        require(project.run("verify").code == 0, "the ledger is damaged")?;
        let cached = project.run("log --json").out;
        project.remove(".handoff/cache");
        require(
            cached.contains("After") && cached == project.run("log --json").out,
            "the cache differs from the log",
        )?;
        Ok(disk.has_failed())
    }

    /// The quick run gives each operation one kind of fault in turn, and the long one every kind.
    fn survives(&self) {
        let kinds = [POWER_CUT, EIO, POWER_CUT, ENOSPC];
        for seed in 0..soak() {
            let trial = |at: &usize| {
                self.trial(*at, kinds[(at + seed) % 4], seed, false)
                    .unwrap_or_else(|broken| panic!("{broken}"))
            };
            assert!(
                (1..).take_while(trial).count() > 5,
                "the faults are not injected"
            );
        }
        (0..4 * soak()).for_each(|seed| _ = self.trial(0, POWER_CUT, seed, false).unwrap());
    }
}

#[test]
fn an_append_survives() {
    APPEND.survives();
}

#[test]
fn a_removed_sync_is_caught() {
    let broken = (0..8).find_map(|seed| APPEND.trial(0, POWER_CUT, seed, true).err());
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
        format!(
            "redact {} --reason Wrong",
            project.record(&format!("write --feature p --task T --notes {SECRET}"))
        )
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
        ["Earlier", "Spoilt", "Third"]
            .iter()
            .for_each(|task| drop(project.ok(&format!("write --task {task}"))));
        project.put(
            &project.log_file(),
            project
                .read(&project.log_file())
                .replace("Spoilt", "Edited"),
        );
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
    ["write --task Theirs", SYNC]
        .iter()
        .for_each(|command| drop(project.at("../peer").ok(command)));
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
