//! "Why did we decide that?": what `recall`, `log --grep` and `why` find in handoffs.

use serde_json::{Value, json};

use crate::support::mcp::McpClient;
use crate::support::{Project, assert_contains, assert_fields, field_of_each};

fn recalled(project: &Project, query: &str) -> Vec<String> {
    field_of_each(&project.json(&format!("recall {query}")), "text")
}

fn only_hit(project: &Project, query: &str) -> Value {
    let mut hits = project.json(&format!("recall {query}"));
    assert_eq!(hits.as_array().unwrap().len(), 1, "{hits}");
    hits[0].take()
}

#[test]
fn recall_finds_each_kind_of_item_by_its_own_words() {
    let project = Project::new();
    project.ok(
        "write --feature a --task T --decisions 'Queue in SQLite' 'Log as JSON' \
         --constraints 'No daemons' --failed-approaches 'Polling was slow' \
         --open-questions 'Which port?' --next-steps 'Unrelated step'",
    );
    let question = &project.json("resume")["items"][0]["id"];
    project.ok(&format!("answer {question} 8080"));
    project.ok("journal create b 'A request'");
    project.ok("journal decide b 'Use gRPC' 'It streams'");

    for (query, text, item_kind, kind, feature) in [
        ("sqlite", "Queue in SQLite", "decision", "decision", "a"),
        ("daemon", "No daemons", "constraint", "convention", "a"),
        ("poll", "Polling was slow", "failed_approach", "gotcha", "a"),
        ("port", "Which port? → 8080", "answer", "discovery", "a"),
        (
            "streaming",
            "Use gRPC — It streams",
            "decision",
            "decision",
            "b",
        ),
    ] {
        assert_fields(
            &only_hit(&project, query),
            json!({"text": text, "item_kind": item_kind, "kind": kind, "feature": feature, "stands": true}),
        );
    }
    assert!(recalled(&project, "unrelated").is_empty());
    assert_eq!(
        recalled(&project, "sqlite daemons --kind decision"),
        ["Queue in SQLite"]
    );
}

#[test]
fn an_item_is_one_hit_and_follows_standing_ones_once_it_ends() {
    let project = Project::new();
    project.ok("write --feature f --task T --decisions 'Sessions go in Postgres, for now'");
    let first = project.record("write --feature f --task T --decisions 'Sessions in Redis'");
    project.ok("write --feature f --task T --decisions 'Sessions in Redis'");
    assert_eq!(recalled(&project, "sessions")[0], "Sessions in Redis");

    let hit = only_hit(&project, "redis");
    assert_eq!(hit["hash"], first);
    project.ok(&format!("forget {}", hit["id"]));

    assert_fields(
        &only_hit(&project, "redis"),
        json!({"hash": first, "stands": false}),
    );
    assert_eq!(
        recalled(&project, "sessions -n 1"),
        ["Sessions go in Postgres, for now"]
    );
    project
        .ok("recall redis")
        .prints("feature f, no longer stands: Sessions in Redis");
    assert_eq!(
        only_hit(&project, &format!("redis --at {first}"))["stands"],
        true
    );
}

#[test]
fn redacted_items_are_not_found() {
    let project = Project::new();
    let hash =
        project.record("write --task T --decisions 'Ask Zelda' --key-files 'a.rs — Zelda knows'");
    project.ok("recall zelda").prints("Ask Zelda");
    project.ok("why a.rs").prints("Zelda knows");

    project.ok(&format!("redact {hash} --reason private"));
    for command in ["recall zelda", "log --grep zelda", "why a.rs"] {
        project.run(command).omits("Zelda");
        project
            .run(&format!("{command} --at {hash}"))
            .omits("Zelda");
    }
}

#[test]
fn grep_shows_the_words_and_a_carried_item_once() {
    let project = Project::new();
    let first = project.record("write --feature f --task T --next-steps 'Retry the upload' Other");
    project.ok("write --feature f --update --notes One");
    project.ok("write --feature f --update --notes Two");
    project.ok("write --feature f --update --accomplished 'Retried twice'");

    let run = project
        .ok("log --grep retrying")
        .says("2 handoffs only repeat")
        .omits("Other");
    let lines: Vec<_> = run.out.lines().collect();
    assert_eq!(lines.len(), 4, "{lines:?}");
    assert_eq!(lines[1], "    Accomplished: Retried twice");
    assert!(lines[2].starts_with(&first[..8]));
    assert_eq!(
        lines[3],
        "    Next steps: Retry the upload (repeated in 3 later handoffs)"
    );

    project
        .ok("log --grep retrying -n 1")
        .says("there are earlier events");
    assert_eq!(
        project.ok("log --grep retrying --json").json_lines().len(),
        4
    );

    let mut client = McpClient::connect(&project);
    let reply = client.request(
        "tools/call",
        json!({"name": "history", "arguments": {"grep": "retrying"}}),
    );
    let content = field_of_each(&reply["result"]["content"], "text");
    assert_eq!(content[0], run.out.trim_end());
    assert_contains(&content[1], "2 handoffs only repeat");
    client.close();
}

#[test]
fn why_gives_the_handoffs_that_name_a_file() {
    let project = Project::with_git();
    project.put("src/db/pool.rs", "").put("src/dbx/a.rs", "");
    let first =
        project.record("write --feature a --task T --key-files '`src/db/pool.rs:10` — the leak'");
    project.ok("write --feature a --update --notes Carried");
    project.ok("write --feature a --task T --key-files README.md");
    project.ok("write --feature b --task T --key-dirs 'src/db/ — storage' src/dbx");
    project.ok("write --feature c --task T --key-files 'src/**/*.rs — all code' 'src/*.md'");

    let named_by = &project.json("why src/db/pool.rs")["named_by"];
    assert_eq!(
        field_of_each(named_by, "path"),
        ["src/**/*.rs", "src/db", "src/db/pool.rs"]
    );
    assert_fields(
        &named_by[2],
        json!({"hash": first, "feature": "a", "field": "key_files", "repeats": 1, "recorded_by": "test"}),
    );
    project
        .at("src")
        .ok("why db/pool.rs")
        .prints("— the leak (repeated in 1 later handoff)")
        .omits("upstream");
    project
        .run("why docs/other.txt")
        .exits(1)
        .says("no handoff names it");
}

#[test]
fn a_handoff_that_was_taken_back_is_marked_in_a_search_and_vouches_for_no_file() {
    let project = Project::new();
    project.put("queue.rs", "");
    project.ok("write --feature a --task T --key-files 'queue.rs — the queue'");
    project.ok(
        "write --feature a --add --decisions 'Use Redis' --key-files 'queue.rs — to delete' \
         --artifacts queue.rs",
    );
    project.ok("undo");

    project.ok("log --grep Redis").prints("(taken back)");
    project.ok("log --grep 'the queue'").prints("the queue");
    project
        .ok("why queue.rs")
        .prints("the queue")
        .prints("Nothing is recorded as having produced it")
        .omits("to delete");
}

#[test]
fn a_diff_with_only_an_end_is_of_the_last_two_handoffs_up_to_it() {
    let project = Project::new();
    project.ok("write --task T --next-steps First");
    let second = project.record("write --task T --next-steps Second");
    project.ok("write --task T --next-steps Third");

    let ledger = handoff_ledger::Ledger::open(&project.root).unwrap();
    let diff = json!(ledger.diff(None, Some(&second), None).unwrap()).to_string();

    assert_contains(&diff, "First");
    assert!(!diff.contains("Third"), "{diff}");
}

#[test]
fn a_redaction_of_the_current_handoff_points_to_the_last_intact_one() {
    let project = Project::with_git();
    let intact =
        project.json("write --task Retry --next-steps 'Cap it' --open-questions 'How long?'");
    let hash = &intact["hash"].as_str().unwrap()[..12];
    project.ok("write --add --notes 'door code 4471'");
    project.ok("write --add --accomplished Queue");

    let look_back = format!("resume --feature retry --at {hash}");
    project
        .ok("redact --text 'code 4471'")
        .says(&format!("run `handoff {look_back}`"));

    project.ok(&look_back).prints("Cap it").prints("How long?");
}
