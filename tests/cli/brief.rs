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

    assert_eq!(project.json("resume")["task"], "Two");
    assert_eq!(project.json("resume --session-id s1")["task"], "One");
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
            "task": "Big",
            "accomplished": items,
            "notes": sentence.repeat(400),
            "next_steps": ["Step one", "Step two"],
            "blockers": ["The blocker"],
            "constraints": ["The rule"],
            "key_files": ["gone.rs"],
        });
        project.pipe("write --from -", handoff.to_string()).exits(0);

        for (flag, budget) in [("", 9000), ("--max-bytes 1000", 1000)] {
            let brief = project
                .ok(&format!("resume {flag}"))
                .prints("Step two")
                .prints("The blocker")
                .prints("The rule")
                .prints("gone.rs: missing")
                .prints("Left out to fit: ")
                .prints("accomplished")
                .prints("handoff resume --feature big --full");
            let bytes = brief.out.len();
            assert!((budget * 3 / 4..=budget).contains(&bytes), "{bytes}");
        }

        for budget in (0..400).step_by(37) {
            let brief = project.ok(&format!("resume --max-bytes {budget}"));
            assert!(brief.out.len() <= budget);
        }

        let whole = project.ok("resume --full").omits("Left out");
        assert!(whole.out.len() > 35_000);
    }
}

/// The length of the brief after this many earlier handoffs, of which the eighth is very long.
fn brief_bytes_after(handoffs: usize) -> usize {
    let project = Project::new();
    let mut chain = Chain::new(1);
    let bodies = (0..handoffs).map(|number| {
        let length = if number == 7 { 80_000 } else { 9 };
        json!({"task": "T", "status": "blocked", "notes": "x".repeat(length)})
    });
    project.put(&chain.file(), chain.lines("handoff.written", "t", bodies));

    project.ok("write --task T --next-steps Go");
    project.ok("resume").out.len()
}

#[test]
fn history_makes_the_brief_no_larger() {
    assert_eq!(brief_bytes_after(1), brief_bytes_after(500));
}

#[test]
fn a_tiny_budget_still_gives_the_next_step() {
    let project = Project::new();
    project.ok(&format!(
        "write --task Export --next-steps 'Quote the commas' --notes {}",
        "n".repeat(900)
    ));

    for bytes in [150, 300, 400, 500] {
        let brief = project
            .ok(&format!("resume --max-bytes {bytes}"))
            .prints("Quote the commas")
            .prints("--full");
        assert!(brief.out.len() <= bytes);
    }
}
