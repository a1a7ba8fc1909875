//! A changed byte in the log is noticed, and no change to the cache changes an answer.

use handoff_ledger::Ledger;

use crate::support::Project;
use crate::support::dice::{Dice, soak};

#[test]
fn every_changed_byte_is_noticed_or_changes_nothing() {
    let project = Project::new();
    project.ok("write --task One --next-steps Шаг");
    project.ok("remember Two");
    project.ok("verify");
    let log = project.log_file();
    let events = project.events();
    assert_eq!(events.len(), 2);

    for (name, original) in project.files(".handoff/log") {
        for (at, &byte) in original.iter().enumerate() {
            for changed in [byte ^ 1, byte ^ 0x20, b'\n', 0] {
                let mut bytes = original.clone();
                bytes[at] = changed;
                project.put(&name, &bytes);

                // The files beside the log hold no events, so there a sample must change nothing.
                let must_read_the_same = if name == log {
                    changed != byte && Ledger::open(&project.root).unwrap().verify().unwrap().ok
                } else {
                    at % 16 == 0
                };
                if must_read_the_same {
                    assert_eq!(project.events(), events, "byte {at} of {name}");
                }

                project.put(&name, &original);
            }
        }
    }
}

fn with_history(word: &str) -> Project {
    let project = Project::new();
    project.ok("index create f0");
    for number in 0..12 {
        project.ok(&format!(
            "write --feature f{} --task {word}{number} --decisions {word}-{number}",
            number % 3
        ));
        project.ok(&format!("index add-output f0 Coder {word}{number}.md"));
        project.ok(&format!("remember '{word} number {number}'"));
    }
    project
}

fn answers(project: &Project) -> [String; 6] {
    [
        "resume --feature f1",
        "index show f0",
        "feature list",
        "log",
        "log --grep ours",
        "recall number",
    ]
    .map(|command| project.ok(&format!("--json {command}")).timeless())
}

/// Damages a database in one of four ways, which take turns.
fn damage(ours: &[u8], theirs: &[u8], trial: usize) -> Vec<u8> {
    const PAGE: usize = 8192;

    let mut dice = Dice::new(trial);
    let at = dice.below(ours.len());
    let page = dice.below(ours.len().min(theirs.len()) / PAGE) * PAGE;

    let mut bytes = ours.to_vec();
    match trial % 4 {
        0 => bytes.truncate(at),
        1 => {
            for byte in bytes[at..].iter_mut().step_by(97).take(40) {
                *byte = dice.below(256) as u8;
            }
        }
        2 => bytes[page..page + PAGE].fill(0),
        _ => bytes = theirs.to_vec(),
    }
    bytes
}

#[test]
fn a_cut_garbled_or_swapped_cache_changes_no_answer() {
    let project = with_history("ours");
    let expected = answers(&project);
    let ours = project.files(".handoff/cache");

    // The queries build the search indexes, which the other cache needs too.
    let other = with_history("theirs");
    answers(&other);
    let theirs = other.files(".handoff/cache");

    let databases: Vec<_> = ours
        .keys()
        .filter(|name| name.ends_with(".sqlite"))
        .collect();
    assert!(databases.len() > 1, "{databases:?}");

    for trial in 0..48 * soak() {
        let name = databases[trial / 4 % databases.len()];
        project.put_all(&ours);
        project.put(name, damage(&ours[name], &theirs[name], trial));

        assert_eq!(answers(&project), expected, "trial {trial} on {name}");
    }
}
