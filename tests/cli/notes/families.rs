//! The notes of the tools that people use, and finding them.

use serde_json::json;

use super::{imported, read_as};
use crate::support::{Project, assert_fields};

#[test]
fn gsds_continue_here() {
    let handoff = read_as(
        ".continue-here.md",
        "---\nphase: 05-alarms\ntask: 2\nstatus: in_progress\n---\n\n\
         <completed_work>\n- Task 1: Alarm model\n- Task 2: Try it — AWAITING HUMAN\n</completed_work>\n\n\
         <remaining_work>\n- Update the roadmap\n</remaining_work>\n\n\
         <next_action>\nAsk the owner to try it\n</next_action>\n",
    );

    let expected = json!({
        "task": "05-alarms",
        "next_steps": ["Ask the owner to try it", "Update the roadmap"],
        "accomplished": ["Task 1: Alarm model"],
    });
    assert_fields(&handoff, expected);
}

#[test]
fn gsds_json_is_told_in_words() {
    let mut file = json!({
        "phase_name": "alarms", "status": "paused", "task": 2,
        "completed_tasks": [{"id": 1, "name": "Alarm model", "status": "done"}],
        "remaining_tasks": [{"id": 2, "name": "Try it on a phone"}],
        "decisions": [{"decision": "Store UTC", "rationale": "Travel"}],
        "next_action": "Try it on a phone",
    });
    let project = imported("HANDOFF.json", &file.to_string());

    let expected = json!({
        "task": "alarms",
        "next_steps": ["Try it on a phone"],
        "decisions": ["Store UTC (rationale: Travel)"],
    });
    assert_fields(&project.json("resume"), expected);
    project.ok("resume").prints("Alarm model").omits("{");

    file["human_actions_pending"] = json!([{"action": "Lend a phone", "blocking": true}]);
    assert_eq!(
        read_as("HANDOFF.json", &file.to_string())["status"],
        "blocked"
    );
}

#[test]
fn gsds_state() {
    let state = |completed: u32| {
        format!(
            "---\nmilestone_name: milestone\nprogress:\n  total_phases: 3\n  completed_phases: {completed}\n---\n\
             # Project State\n## Project Reference\n**Core value:** Wake people\n**Current focus:** Alarms\n\
             ## Session Continuity\nLast session: 2026-04-14\n"
        )
    };

    let expected =
        json!({"task": "Alarms", "status": "in_progress", "timestamp": "2026-04-14T00:00:00Z"});
    assert_fields(&read_as("STATE.md", &state(2)), expected);
    assert_eq!(read_as("STATE.md", &state(3))["status"], "done");
}

#[test]
fn continuous_claudes_yaml_even_where_no_parser_would_take_it() {
    let project = Project::with_git();
    project.put(
        "thoughts/shared/handoffs/cache/note.yaml",
        "---\ndate: 2026-02-01\nstatus: partial\n---\n\ngoal: Speed up the cache: reads\nnow: Measure the hit rate\n\n\
         done_this_session:\n  - task: \"Added counters\"\n    files: []\nblockers: []\n\n\
         decisions:\n  eviction: \"Least recently used\"\n  size: 64 MiB\n\nfailed: []\n\n\
         next:\n  - Measure the hit rate\n  - `tune` it: twice\n",
    );
    project.ok("import").prints("imported 1 handoff");
    project.ok("import thoughts").prints("known already");

    let expected = json!({
        "task": "Speed up the cache: reads",
        "next_steps": ["Measure the hit rate", "`tune` it: twice"],
        "accomplished": ["Added counters"],
        "decisions": ["eviction: Least recently used", "size: 64 MiB"],
        "blockers": [],
        "failed_approaches": [],
    });
    assert_fields(&project.json("resume"), expected);
}

#[test]
fn whats_next_has_headings_in_its_tags() {
    let project = imported(
        "whats-next.md",
        "<original_task>\nFix the search screen\n</original_task>\n\n\
         <work_completed>\n## Fonts\n- Raised the size\n</work_completed>\n\n\
         <work_remaining>\n## High priority\n- Wire the scroll target\n- Restore the animation\n</work_remaining>\n",
    );

    let expected = json!({
        "task": "Fix the search screen",
        "accomplished": ["Fonts: Raised the size"],
        "next_steps": ["Wire the scroll target", "Restore the animation"],
    });
    assert_fields(&project.json("resume"), expected);
    project.ok("resume").omits("</");
}

#[test]
fn a_plan_whose_phases_have_only_a_status() {
    let handoff = read_as(
        "task_plan.md",
        "# Task Plan: Statements\n<!-- Update this after each phase. -->\n## Phases\n\
         ### Phase 1: Design\n- **Status:** complete\n### Phase 2: Build\n- **Status:** pending\n\
         ## Key Questions\n1. Which banks?\n",
    );

    assert_fields(
        &handoff,
        json!({"task": "Statements", "open_questions": []}),
    );
    assert_eq!(
        handoff["next_steps"],
        json!(["Phase 2: Build\n- **Status:** pending"])
    );
}

#[test]
fn a_continuity_ledger_of_nested_labels() {
    let handoff = read_as(
        "CONTINUITY.md",
        "- Goal (incl. success criteria): Export invoices\n- Key decisions:\n  - Use cents\n- State:\n\
         \x20 - Done:\n    - The header\n  - Now: Quoting\n  - Next:\n    - Stream the rows\n\
         - Working set (files/ids/commands): `src/export.py`\n",
    );

    let expected = json!({
        "task": "Export invoices",
        "decisions": ["Use cents"],
        "accomplished": ["The header"],
        "in_progress": ["Quoting"],
        "next_steps": ["Stream the rows"],
    });
    assert_fields(&handoff, expected);
}

#[test]
fn a_progress_table_under_any_first_line() {
    let table = "| Timestamp | Plan ID | Step | Status | Agent | Message |\n|--|--|--|--|--|--|\n\
                 | 2024-03-01T10:00:00Z | old | s | done | a | Fine |\n";

    for caption in [
        "Our log, newest last.\n\n",
        "Log\n===\n",
        "[back](../README.md)\n",
    ] {
        let project = imported("log.md", &format!("{caption}{table}"));
        assert_eq!(project.json("progress list")[0]["message"], "Fine");
    }
}

#[test]
fn a_bare_import_takes_the_usual_files_and_only_names_other_likely_ones() {
    let usual = [
        ".continue-here.md",
        ".planning/phases/01-x/.continue-here.md",
        ".planning/STATE.md",
        "task_plan.md",
        "whats-next.md",
        ".remember/remember.md",
        "memory-bank/activeContext.md",
    ];
    let project = Project::with_git();
    for path in usual
        .iter()
        .chain(&["NEXT_STEPS.md", "docs/SESSION.md", "docs/api.md"])
    {
        project.put(path, format!("# Work in {path}\n## Next\n- Go on\n"));
    }
    project.put(".planning/HANDOFF.json", r#"{"phase_name": "alarms"}"#);

    project
        .ok("setup claude")
        .prints("`handoff import` would take in")
        .prints("task_plan.md");

    let report = project.json("import");
    assert_eq!(report["imported"], usual.len() + 1);
    assert_eq!(
        report["candidates"],
        json!(["NEXT_STEPS.md", "docs/SESSION.md"])
    );

    project.ok("import NEXT_STEPS.md");
    project
        .ok("import")
        .prints("docs/SESSION.md")
        .omits("NEXT_STEPS");
    project.ok("setup claude").omits("would take in");
}
