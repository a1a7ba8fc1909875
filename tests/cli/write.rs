//! Writing a handoff and resuming from it.

use serde_json::{Value, json};

use crate::support::{
    Project, TABLE, VIEW, assert_contains, assert_fields, assert_lacks, assert_same_keys,
};

/// A handoff with every field.
pub const FULL: &str = r#"write --task "Retry failed webhooks" --status in_progress
    --accomplished "Added the retry queue" "Stored attempt counts"
    --in-progress "Backoff (~30% done)"
    --next-steps "Call schedule() in deliver.rs" "Cap the delay at 1h"
    --key-files "src/queue.rs — RetryQueue" "src/deliver.rs — wire here" --key-dirs "src/" "tests/"
    --grep "struct RetryQueue" "fn deliver\(" --symbols "RetryQueue" "MAX_ATTEMPTS"
    --open-questions "Give up after 5 or 8?" --artifacts "src/queue.rs (new)"
    --notes "The clock is injected — see Timer"
    --decisions "Keep the queue in SQLite" --constraints "No new service"
    --failed-approaches "A cron job: too coarse"
    --blockers "Staging is down" --verification "cargo test queue"
    --also-progress-log --plan-id "feature/webhooks" --agent-id "agent/coder-v1"
    --session-id s-42"#;

#[test]
fn resume_returns_every_field() {
    let project = Project::new();
    let hash = project.record(FULL);

    let expected = json!({
        "task": "Retry failed webhooks",
        "status": "in_progress",
        "session_id": "s-42",
        "accomplished": ["Added the retry queue", "Stored attempt counts"],
        "in_progress": ["Backoff (~30% done)"],
        "next_steps": ["Call schedule() in deliver.rs", "Cap the delay at 1h"],
        "search_hints": {
            "file_paths": ["src/queue.rs — RetryQueue", "src/deliver.rs — wire here"],
            "directories": ["src/", "tests/"],
            "grep_patterns": ["struct RetryQueue", "fn deliver\\("],
            "symbols": ["RetryQueue", "MAX_ATTEMPTS"],
        },
        "open_questions": ["Give up after 5 or 8?"],
        "artifacts": ["src/queue.rs (new)"],
        "notes": "The clock is injected — see Timer",
        "source": "ledger",
        "feature": "feature/webhooks",
        "hash": hash,
        "decisions": ["Keep the queue in SQLite"],
        "constraints": ["No new service"],
        "failed_approaches": ["A cron job: too coarse"],
        "blockers": ["Staging is down"],
        "verification": ["cargo test queue"],
    });
    assert_fields(&project.json("resume"), expected);

    assert_contains(
        &project.read(TABLE),
        "| feature/webhooks | context-handoff | 🔵 started | agent/coder-v1 |",
    );
    project
        .ok("resume --hints")
        .prints("# Key Symbols\n  RetryQueue\n")
        .omits("Retry failed");
}

#[test]
fn the_brief_stands_alone_and_ends_with_a_command_that_continues_the_feature() {
    let project = Project::new();
    project.ok(&FULL.replace("feature/webhooks", "it's webhooks"));

    let brief = project
        .ok("resume")
        .prints("Retry failed webhooks")
        .prints("in SQLite")
        .prints("A cron job")
        .prints("1. Call");

    let last_line = brief.out.lines().last().unwrap();
    let command = last_line
        .strip_prefix("handoff ")
        .unwrap()
        .replace('…', "More");
    assert_eq!(project.json(&command)["feature"], "it's webhooks");
}

#[test]
fn hyphens_open_text_but_a_mistyped_flag_is_an_error() {
    let project = Project::new();

    project.ok(
        "write --task -5 --accomplished '-> Result' '--force flag added' --accomplished=--force \
         --notes '- a'",
    );
    assert_eq!(
        project.json("resume")["accomplished"],
        json!(["-> Result", "--force flag added", "--force"])
    );

    project
        .run("write --task T --accomplished a --next-stpes b")
        .exits(2)
        .says("--next-steps");
    assert_eq!(project.events().len(), 1);
}

#[test]
fn two_sessions_in_one_checkout_keep_their_own_tasks() {
    let project = Project::with_git();
    project
        .ok("write --task 'Счёт на оплату' --session-id a")
        .quietly();
    project
        .ok("write --task 'Second task' --session-id b")
        .says("--feature счёт-на-оплату");

    project
        .ok("feature list")
        .prints("счёт-на-оплату")
        .prints("second-task");
    assert_eq!(
        project.json("resume --session-id a")["task"],
        "Счёт на оплату"
    );

    let in_session = project.with_env("HANDOFF_SESSION", "a");
    assert_eq!(
        in_session.json("write --next-steps more")["feature"],
        "счёт-на-оплату"
    );
    assert_eq!(
        project.json("resume --feature second-task")["other_features"][0]["feature"],
        "счёт-на-оплату"
    );
    assert_eq!(
        project.json("write --new --task Third --session-id a")["feature"],
        "third"
    );
}

#[test]
fn the_writer_is_told_what_it_left_out() {
    let project = Project::new();
    project.ok("write --task T --next-steps one two three four five --open-questions why");

    project
        .ok("write --task T --next-steps two four")
        .says("\n  one\n  three\n  five\n")
        .says("\n  why")
        .omits("two");
}

#[test]
fn an_update_keeps_what_is_not_given() {
    let project = Project::new();
    let first = project.record(FULL);

    project
        .ok("write --feature feature/webhooks --update --next-steps Ship --blockers")
        .says("Staging is down");

    let resumed = project.json("resume");
    assert_eq!(resumed["next_steps"], json!(["Ship"]));
    assert_eq!(resumed["blockers"], json!([]));
    assert_eq!(resumed["notes"], "The clock is injected — see Timer");
    assert_eq!(resumed["follows"], json!([first]));
}

#[test]
fn a_failed_approach_stands_until_it_is_forgotten() {
    let project = Project::new();
    let hash = project.record("write --task T --failed-approaches 'Polling the API'");
    let id = format!("{}-f1", &hash[..8]);

    for round in 0..3 {
        project.ok(&format!("write --task T --notes round{round}"));
    }
    project
        .ok("resume")
        .prints(&format!("Polling the API [{id}]"));

    project.ok(&format!("forget {id}"));
    project.ok("resume").omits("Polling");
    assert_lacks(&project.read(VIEW), "Polling");
    project
        .run(&format!("forget {id}"))
        .exits(1)
        .says("nothing open or standing");
}

#[test]
fn an_answer_reaches_the_next_brief() {
    let project = Project::new();
    project.ok("write --task T --open-questions 'Which port?' 'Which host?'");

    let id = &project.json("status")["open_questions"][0]["id"];
    project.ok(&format!("answer {id} 8080"));

    project.ok("resume").prints("Which port? → 8080");
    assert_eq!(
        project.json("resume")["open_questions"],
        json!(["Which host?"])
    );
}

#[test]
fn a_done_handoff_offers_no_next_steps() {
    let project = Project::new();
    project.run("resume").exits(1).says("no handoff");

    project.ok("write --task T --status done --next-steps 'Polish more'");
    project.ok("resume").prints("closed").omits("Polish more");
}

/// What `resume` gives, without the keys that tell when and by whom it was recorded.
fn resumed_content(project: &Project) -> Value {
    let mut resumed = project.json("resume");
    for key in [
        "timestamp",
        "hash",
        "items",
        "actor",
        "age_seconds",
        "follows",
    ] {
        resumed.as_object_mut().unwrap().remove(key);
    }
    resumed
}

#[test]
fn a_handoff_comes_from_markdown_or_from_what_resume_prints() {
    let project = Project::new();
    let other = Project::new();
    project.ok(FULL);

    for document in [project.ok("resume --json").out, project.read(VIEW)] {
        other.pipe("write --from -", document).exits(0);
        assert_eq!(resumed_content(&other), resumed_content(&project));
    }
}

#[test]
fn key_files_are_recorded_from_the_root_with_their_hashes() {
    let project = Project::with_git();
    project.put("src/a.rs", "fn a() {}\r\n");

    project
        .at("src")
        .ok("write --task T --key-files 'a.rs:3 — here'");

    let event = &project.events()[0];
    assert_eq!(event["body"]["key_files"], json!(["src/a.rs:3 — here"]));
    assert_eq!(
        event["body"]["files"][0]["hash"],
        blake3::hash(b"fn a() {}\n").to_string()
    );
    assert_eq!(event["branch"], "main");
    assert_eq!(event["commit"], project.git("rev-parse HEAD").trim());
}

#[test]
fn bad_input_is_refused_and_changes_nothing() {
    let project = Project::new();
    project
        .run("write --task ' '")
        .exits(1)
        .says("task is empty");
    assert!(project.files("").is_empty(), "a refusal creates no store");

    project.ok("write --task Earlier");
    let before = project.views();

    project
        .run("write --task ''")
        .exits(1)
        .says("task is empty");
    project.run("write --notes n").exits(2).says("--task");
    project
        .run("write --task T --status sleepy")
        .exits(2)
        .says("in_progress, blocked or done");
    project
        .run(&format!("write --task T --feature {}", "n".repeat(201)))
        .exits(1)
        .says("200 bytes");
    project
        .pipe("write --from -", format!("# T\n{}", "x".repeat(1 << 20)))
        .exits(1)
        .says("1 MiB");
    project
        .pipe("write --from -", format!("{{\"a\":{}", "[".repeat(100_000)))
        .exits(1)
        .says("64 levels");
    project
        .run("write --from absent.md")
        .exits(1)
        .says("absent.md");

    #[cfg(unix)]
    {
        use std::ffi::OsStr;
        use std::os::unix::ffi::OsStrExt;

        let mut write = project.command("write --task");
        write.arg(OsStr::from_bytes(b"caf\xe9"));
        crate::support::Run::of(&mut write, b"")
            .exits(2)
            .says("UTF-8");
    }

    assert_eq!(project.views(), before);
    assert_eq!(project.events().len(), 1);
}

#[test]
fn no_escape_code_reaches_the_terminal() {
    let project = Project::new();
    let hash = project.record(
        "write --task 'a\u{1b}[2J' --key-files '\u{9b}1m' --open-questions '\u{1b}]0;x\u{7}' \
         --next-steps '\u{1b}c' --also-progress-log",
    );
    let commands = [
        "resume",
        "resume --hints",
        "status",
        "log",
        "feature list",
        "progress list",
        "replay",
        &format!("show {hash}"),
    ];

    for command in commands {
        for format in ["", "--json"] {
            project
                .ok(&format!("{command} {format}"))
                .omits("\u{1b}")
                .omits("\u{9b}")
                .omits("\u{7}");
        }
    }
}

#[test]
fn new_work_on_a_done_feature_opens_it_again() {
    let project = Project::new();
    project.ok("write --task A --status done");

    project.ok("write --feature a --update --notes 'An afterthought'");
    project.ok("resume").prints("closed");

    project.ok("write --feature a --update --next-steps 'More work'");
    project.ok("resume").prints("1. More work").omits("closed");
}

#[test]
fn steps_that_another_branch_superseded_are_not_dropped_in_silence() {
    let project = Project::with_git();
    project.ok("write --task F --next-steps 'On main'");
    project.git("checkout -qb side");
    project
        .ok("write --feature f --update --next-steps 'On side'")
        .says("On main");

    project.git("checkout -q main");
    project
        .ok("resume")
        .prints("On main")
        .prints("another branch")
        .omits("--update");
    project
        .ok("write --feature f --update --accomplished x")
        .says("On main");
}

#[test]
fn the_brief_shows_patterns_and_fenced_code_as_they_are() {
    let project = Project::new();
    project.ok("write --task A --grep '<div' '> a' '[x]: y' --notes '```sh\n## two\n```'");

    project
        .ok("resume")
        .prints("- `<div`: ")
        .prints("- `[x]: y`: ");
    project
        .ok("resume --no-check")
        .prints("```\n<div\n> a\n[x]: y\n```\n")
        .prints("```sh\n## two\n```");
}

#[test]
fn a_brief_can_be_written_back() {
    let project = Project::new();
    project
        .put("a.rs", "struct RetryQueue; fn deliver() { MAX_ATTEMPTS }")
        .ok(FULL);
    let before = project.json("resume");

    let brief = project.ok("resume").out;
    project
        .pipe("write --from - --session-id s-42", brief)
        .exits(0)
        .quietly();

    let keys = ["task", "items", "sections", "next_steps", "search_hints"];
    assert_same_keys(&before, &project.json("resume"), &keys);

    project
        .pipe("write --from -", "[1]")
        .exits(1)
        .says("not an object");
}

#[test]
fn tasks_that_differ_in_a_sign_stay_apart() {
    let project = Project::new();
    let feature_of = |task: &str| project.json(&format!("write --task '{task}'"))["feature"].take();

    let first = feature_of("C++ port");

    assert_ne!(feature_of("C# port"), first);
    assert_eq!(feature_of("c++ port."), first);
}

#[test]
fn two_long_tasks_that_start_alike_are_two_features() {
    let project = Project::with_git();
    let start = "Move every caller of the old queue to the new one, ".repeat(3);

    for service in ["billing", "search", "billing"] {
        project.ok(&format!("write --task '{start} in {service}'"));
    }

    let features = project.json("feature list");
    assert_eq!(features.as_array().unwrap().len(), 2, "{features}");
}

#[test]
fn a_section_that_another_session_added_is_not_written_over_unseen() {
    let project = Project::with_git();
    project.ok("write --task Export --feature f --session-id a");
    project.ok("resume --session-id b");
    let addition = "## Task\nExport\n## Rollout\nCanary first\n";
    project
        .pipe("write --from - --feature f --session-id b", addition)
        .exits(0);

    project
        .ok("write --task Export --feature f --next-steps Ship --session-id a")
        .says("the brief shows both");

    project.ok("write --add --feature f --session-id a");
    project.ok("resume").prints("Canary first");
}

#[test]
fn a_section_that_a_fresh_handoff_leaves_out_is_named() {
    let project = Project::with_git();
    let first = "## Task\nExport\n## Rollout\nCanary first\n";
    project.pipe("write --from -", first).exits(0);

    project
        .ok("write --task Export")
        .says("these earlier sections are left out:\n  Rollout");
}

#[test]
fn an_addition_among_several_open_features_names_them() {
    let project = Project::with_git();
    project.ok("write --task Billing");
    project.ok("write --task Search");

    project
        .run("write --add --notes More")
        .exits(2)
        .says("--feature billing")
        .says("--feature search");
}
