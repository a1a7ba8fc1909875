//! After any sequence of commands, the cached state is the replayed one, and the views are a fresh
//! render.

use std::collections::BTreeSet;

use crate::support::Project;
use crate::support::dice::{Dice, soak};

const FEATURES: [&str; 2] = ["a", "b"];
const STEPS: usize = 90;

/// `F` stands for a feature, `N` for the step's number and `H` for an earlier event. `L` is the
/// last handoff that had a question and a decision.
const COMMANDS: [&str; 20] = [
    "write --feature F --task 'task N' --next-steps 'step N' --open-questions 'why N' \
     --decisions 'choice N'",
    "write --feature F --update --accomplished 'part N' --also-progress-log",
    "write --feature F --task 'task N' --status done",
    "answer L-q1 'because N'",
    "forget L-d1",
    "feature close F",
    "feature reopen F",
    "feature abandon F --reason N",
    "progress append --plan-id F --step 'step N' --status done",
    "index create F --context-files N.md",
    "index add-output F coder N.json '{\"n\": N}'",
    "index add-files F --reference-files a.rs",
    "index remove F a.rs",
    "role write coder --feature F --status in_progress --completed-steps N",
    "role write analyst --feature F --status clarification_needed --questions 'which N'",
    "journal create F 'request N'",
    "journal decide F 'choice N' reason",
    "remember 'fact N'",
    "redact H --reason N",
    "sync --dir ../drive",
];

const QUERIES: [&str; 6] = [
    "resume --no-check --feature F",
    "index show F",
    "role list --feature F",
    "journal load F",
    "feature list",
    "recall fact",
];

/// Runs random commands in the project and a peer of it, and notes those that succeeded.
fn run_sequence(project: &Project, seed: usize, succeeded: &mut BTreeSet<&'static str>) {
    let peer = project.at("../peer");
    let mut dice = Dice::new(seed);
    let mut hashes = vec![project.record("remember fact")];
    let mut last_with_items = hashes[0].clone();

    for step in 0..STEPS {
        let pattern = COMMANDS[dice.below(COMMANDS.len())];
        let command = pattern
            .replace('F', FEATURES[dice.below(FEATURES.len())])
            .replace('N', &step.to_string())
            .replace('L', &last_with_items[..8])
            .replace('H', &hashes[dice.below(hashes.len())][..8]);
        let store = if dice.below(4) == 3 { &peer } else { project };

        // A refusal is fine. A usage error, a crash or a signal is not.
        let run = store.run(&format!("--json {command}"));
        assert!(matches!(run.code, 0 | 1), "seed {seed}: {command}: {run:?}");

        if run.code != 0 {
            continue;
        }
        succeeded.insert(pattern);

        if let Some(hash) = run.json()["hash"].as_str() {
            hashes.push(hash.to_owned());
            if pattern.contains("--open-questions") {
                last_with_items = hash.to_owned();
            }
        }
    }
}

#[derive(Debug, PartialEq)]
struct Answer {
    query: &'static str,
    code: i32,
    out: String,
}

fn answers(project: &Project, flags: &str) -> Vec<Answer> {
    let mut answers = Vec::new();
    for feature in FEATURES {
        for query in QUERIES {
            let run = project.run(&format!("--json {flags} {}", query.replace('F', feature)));
            assert!(matches!(run.code, 0 | 1), "{query}: {run:?}");

            answers.push(Answer {
                query,
                code: run.code,
                out: run.timeless(),
            });
        }
    }
    answers
}

#[test]
fn incremental_state_and_views_equal_fresh_ones() {
    let mut succeeded = BTreeSet::new();

    for seed in 0..6 * soak() {
        let project = Project::new();
        run_sequence(&project, seed, &mut succeeded);

        // A sync renders nothing.
        project.ok("render");
        let incremental = answers(&project, "");

        // This also deletes the cache.
        let files = project.views();
        let views: Vec<_> = files
            .keys()
            .map(String::as_str)
            .filter(|view| !view.ends_with(".gitignore"))
            .collect();
        project.assert_views_come_back(&views);

        assert_eq!(answers(&project, ""), incremental, "seed {seed}");
        assert_eq!(
            answers(&project, "--at 2200-01-01"),
            incremental,
            "seed {seed}"
        );
        project.ok("verify");

        for answer in incremental {
            if answer.code == 0 && answer.out != "[]" {
                succeeded.insert(answer.query);
            }
        }
    }

    // Refusals and empty answers are equal too, but show nothing.
    for command in COMMANDS.iter().chain(&QUERIES) {
        assert!(succeeded.contains(command), "`{command}` never succeeded");
    }
}
