//! After any sequence of commands, the cached state is the replayed one, and the views are a fresh render.

use crate::support::Project;
use crate::support::dice::{Dice, soak};

/// `F` stands for a feature, `N` for the step's number and `H` for an earlier event.
const COMMANDS: [&str; 20] = [
    "write --feature F --task 'task N' --next-steps 'step N' --open-questions 'why N' --decisions 'choice N'",
    "write --feature F --update --accomplished 'part N' --also-progress-log",
    "write --feature F --task 'task N' --status done",
    "answer H-q1 'because N'",
    "forget H-d1",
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

fn answers(project: &Project, flags: &str) -> Vec<(i32, String)> {
    let each = [
        "resume --no-check --feature F",
        "index show F",
        "role list --feature F",
        "journal show F",
    ];
    let each = ["a", "b"]
        .into_iter()
        .flat_map(|feature| each.map(|command| command.replace('F', feature)));
    let commands = each.chain(["feature list".to_owned(), "recall fact".to_owned()]);
    commands
        .map(|command| project.run(&format!("--json {flags} {command}")))
        .map(|run| (run.code, run.timeless()))
        .collect()
}

#[test]
fn incremental_state_and_views_equal_fresh_ones() {
    for seed in 0..6 * soak() {
        let (project, mut dice) = (Project::new(), Dice::new(seed));
        let (stores, mut hashes) = (
            [project.clone(), project.at("../peer")],
            vec![project.record("remember fact")],
        );
        for step in 0..90 {
            let command = COMMANDS[dice.below(COMMANDS.len())]
                .replace('F', ["a", "b"][dice.below(2)])
                .replace('N', &step.to_string())
                .replace('H', &hashes[dice.below(hashes.len())][..8]);
            let run = stores[dice.below(4) / 3].run(&format!("--json {command}"));
            assert!(run.code <= 1, "seed {seed}: {command}: {run:?}");
            hashes.extend(
                (run.code == 0)
                    .then(|| run.json()["hash"].as_str().map(str::to_owned))
                    .flatten(),
            );
        }
        // A sync renders nothing.
        project.ok("render");
        let incremental = answers(&project, "");
        let views: Vec<_> = project
            .views()
            .into_keys()
            .filter(|view| !view.ends_with(".gitignore"))
            .collect();
        project.assert_views_come_back(&views.iter().map(String::as_str).collect::<Vec<_>>());
        assert_eq!(answers(&project, ""), incremental, "seed {seed}");
        assert_eq!(
            answers(&project, "--at 2200-01-01"),
            incremental,
            "seed {seed}"
        );
        project.ok("verify");
    }
}
