//! Which handoff the brief shows, and how it keeps to its budget.

use serde_json::json;

use crate::support::forge::Chain;
use crate::support::{Project, VIEW};

#[test]
fn the_choice_goes_by_session_and_branch_never_by_file_time() {
    let project = Project::with_git();
    project.ok("write --task One --session-id s1");
    let old_view = project.read(VIEW);
    project.ok("write --task Two");
    project.git("checkout -qb side");
    project.ok("write --task Three");
    project.git("checkout -q main");
    project.put(VIEW, old_view);
    assert_eq!(
        ["resume", "resume --session-id s1"].map(|command| project.json(command)["task"].clone()),
        ["Two", "One"]
    );
}

#[test]
fn a_long_handoff_is_cut_to_the_budget_and_keeps_what_matters() {
    for sentence in [
        "We went through the module and changed a thing. ",
        "Мы прошли по модулю и кое-что поменяли. ",
    ] {
        let project = Project::new();
        let items: Vec<_> = (0..200)
            .map(|number| format!("{number} {}", sentence.repeat(2)))
            .collect();
        let handoff = json!({
            "task": "Big", "accomplished": items, "notes": sentence.repeat(400), "next_steps": ["Step one", "Step two"],
            "blockers": ["The blocker"], "constraints": ["The rule"], "key_files": ["gone.rs"],
        });
        project.pipe("write --from -", handoff.to_string()).exits(0);
        for (flag, budget) in [("", 9000), ("--max-bytes 1000", 1000)] {
            let brief = project
                .ok(&format!("resume {flag}"))
                .prints("Step two")
                .prints("The blocker")
                .prints("The rule")
                .prints("gone.rs: missing");
            let brief = brief
                .prints("Left out to fit: ")
                .prints("accomplished")
                .prints("handoff resume --feature big --full")
                .out;
            assert!(
                (budget * 3 / 4..=budget).contains(&brief.len()),
                "{}",
                brief.len()
            );
        }
        (0..400).step_by(37).for_each(|budget| {
            assert!(
                project
                    .ok(&format!("resume --max-bytes {budget}"))
                    .out
                    .len()
                    <= budget
            )
        });
        assert!(project.ok("resume --full").omits("Left out").out.len() > 35_000);
    }
}

#[test]
fn history_makes_the_brief_no_larger() {
    let lengths = [1, 500].map(|count| {
        let (project, mut chain) = (Project::new(), Chain::new(1));
        let body = |number| json!({"task": "T", "status": "blocked", "notes": "x".repeat(if number == 7 { 80_000 } else { 9 })});
        project.put(&Chain::new(1).file(), (0..count).map(|number| chain.line("handoff.written", "t", body(number))).collect::<String>());
        project.ok("write --task T --next-steps Go");
        project.ok("resume").out.len()
    });
    assert_eq!(lengths[0], lengths[1]);
}

#[test]
fn a_tiny_budget_still_gives_the_next_step() {
    let project = Project::new();
    project.ok(&format!(
        "write --task Export --next-steps 'Quote the commas' --notes {}",
        "n".repeat(900)
    ));
    for bytes in [150, 300, 400, 500] {
        assert!(
            project
                .ok(&format!("resume --max-bytes {bytes}"))
                .prints("Quote the commas")
                .prints("--full")
                .out
                .len()
                <= bytes
        );
    }
}
