//! A changed byte in the log is noticed, and no change to the cache changes an answer.

use handoff_ledger::Ledger;

use crate::support::Project;
use crate::support::dice::{Dice, soak};

#[test]
fn every_changed_byte_is_noticed_or_changes_nothing() {
    let project = Project::new();
    ["write --task One --next-steps Шаг", "remember Two"]
        .iter()
        .for_each(|command| drop(project.ok(command)));
    let (pristine, events, log) = (
        project.files(".handoff/log"),
        project.events(),
        project.log_file(),
    );
    assert_eq!(events.len(), 2);
    project.ok("verify");
    let changes: [fn(u8) -> u8; 4] = [|byte| byte ^ 1, |byte| byte ^ 0x20, |_| b'\n', |_| 0];
    for (name, original) in &pristine {
        for (at, change) in (0..original.len()).flat_map(|at| changes.map(|change| (at, change))) {
            let mut bytes = original.clone();
            bytes[at] = change(bytes[at]);
            project.put(name, &bytes);
            if &bytes != original
                && *name == log
                && Ledger::open(&project.root).unwrap().verify().unwrap().ok
            {
                assert_eq!(project.events(), events, "byte {at}");
            } else if *name != log && at % 16 == 0 {
                assert_eq!(project.events(), events, "byte {at} of {name}");
            }
            project.put(name, original);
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

#[test]
fn a_cut_garbled_or_swapped_cache_changes_no_answer() {
    let (project, other) = (with_history("ours"), with_history("theirs"));
    let (expected, _) = (answers(&project), answers(&other));
    let (ours, theirs) = (
        project.files(".handoff/cache"),
        other.files(".handoff/cache"),
    );
    let databases: Vec<_> = ours
        .keys()
        .filter(|name| name.ends_with(".sqlite"))
        .collect();
    assert!(databases.len() > 1, "{databases:?}");
    for trial in 0..48 * soak() {
        let (mut dice, name) = (Dice::new(trial), databases[trial / 4 % databases.len()]);
        let mut bytes = ours[name].clone();
        let (at, page) = (
            dice.below(bytes.len()),
            dice.below(bytes.len().min(theirs[name].len()) / 4096) * 4096,
        );
        match trial % 4 {
            0 => bytes.truncate(at),
            1 => bytes
                .iter_mut()
                .skip(at)
                .step_by(97)
                .take(40)
                .for_each(|byte| *byte = dice.below(256) as u8),
            2 => bytes[page..page + 4096].fill(0),
            _ => bytes = theirs[name].clone(),
        }
        ours.iter()
            .for_each(|(name, bytes)| _ = project.put(name, bytes));
        project.put(name, bytes);
        assert_eq!(answers(&project), expected, "trial {trial} on {name}");
    }
}
