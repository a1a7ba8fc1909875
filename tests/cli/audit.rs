//! Questions about what happened: filters, `diff`, `why`, `status` and the report.

use std::io::{BufRead, BufReader};

use serde_json::json;

use crate::support::Project;
use crate::support::forge::Chain;

fn found(project: &Project, filter: &str) -> Vec<String> {
    let lines = project.ok(&format!("log --json {filter}")).out;
    lines
        .lines()
        .map(|line| {
            serde_json::from_str::<serde_json::Value>(line).unwrap()["feature"]
                .as_str()
                .unwrap()
                .to_owned()
        })
        .collect()
}

#[test]
fn each_filter_finds_its_events_and_no_others() {
    let project = Project::with_git();
    project
        .ok("write --feature a --task 'Retry the webhooks' --key-files '`src/lib/a.rs:3` — why'");
    let first = project.git("rev-parse --short HEAD");
    project.git("checkout -qb side");
    project.commit("More");
    project.ok("role write reviewer --feature b --status completed --findings 'Счета выгружены' '请求超时了'");
    assert_eq!(found(&project, "--role reviewer"), ["b"]);
    project.ok("index create c --context-files src/library/b.rs");
    for (filter, features) in [
        ("--branch side", &["c", "b"][..]),
        (&format!("--commit {}", first.trim()), &["a"]),
        ("--commit HEAD --type index", &["c"]),
        ("--path src/lib", &["a"]),
        ("--path ./src/", &["c", "a"]),
        ("--grep 'WEBHOOK retrying'", &["a"]),
        ("--grep 'webhook absent'", &[]),
        ("--grep счет", &["b"]),
        ("--grep 超时", &["b"]),
        ("--grep '\" OR *'", &[]),
        ("--path src --since 1h --feature c", &["c"]),
        ("--path src --until yesterday", &[]),
    ] {
        assert_eq!(found(&project, filter), features, "{filter}");
    }
    assert_eq!(found(&project.at("src"), "--path ./library/b.rs"), ["c"]);
}

#[test]
fn the_index_follows_late_events_redactions_and_its_own_damage() {
    let project = Project::new();
    let hash = project.record("write --feature new --task 'Common word'");
    assert_eq!(found(&project, "--grep common"), ["new"]);
    let mut chain = Chain::new(1);
    project.put(
        &chain.file(),
        (0..700)
            .map(|_| chain.line("memory.saved", "old", json!({"text": "common"})))
            .collect::<String>(),
    );
    assert_eq!(
        (
            found(&project, "--grep common").len(),
            found(&project, "--grep common -n 2")
        ),
        (701, vec!["new".to_owned(), "old".to_owned()])
    );
    assert_eq!(found(&project, "--grep common --at 2024-01-01").len(), 700);
    project.damage_search_indexes();
    assert_eq!(found(&project, "--grep word"), ["new"]);
    project.ok(&format!("redact {hash} --reason Private"));
    assert!(found(&project, "--grep word").is_empty());
}

#[test]
fn follow_prints_what_comes() {
    let project = Project::new();
    project.ok("remember 'apples before'");
    let mut follower = project
        .command("log --follow --grep apples")
        .stdout(std::process::Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(follower.stdout.take().unwrap())
        .lines()
        .map(Result::unwrap);
    assert!(lines.next().unwrap().contains("apples before"));
    ["remember pears", "remember 'apples after'"]
        .iter()
        .for_each(|command| drop(project.ok(command)));
    let next = lines.next().unwrap();
    follower.kill().and_then(|()| follower.wait()).unwrap();
    assert!(next.contains("apples after"), "{next}");
}

#[test]
fn no_cell_of_the_csv_is_a_formula() {
    let project = Project::new();
    project.ok("write --feature '=cmd()' --actor @me --task 'a \"b\",\nc'");
    assert_eq!(
        project
            .ok("log --format csv")
            .prints(r#","'=cmd()","'@me","#)
            .prints(r#"a ""b"", c"#)
            .out
            .lines()
            .count(),
        2
    );
}

#[test]
fn diff_gives_what_changed_between_two_points() {
    let project = Project::new();
    let first = project.record("write --feature f --task Export --next-steps Kept Dropped");
    project.run("diff").exits(1).says("not two handoffs");
    project.ok("role write qa --feature f --status completed --findings Fine");
    project.ok("write --feature f --status blocked --next-steps Kept Added");
    project.ok("remember Later");
    project
        .ok("diff")
        .prints("- Dropped\n    + Added")
        .prints("- in_progress\n    + blocked")
        .prints("roles.qa.findings")
        .omits("Kept")
        .omits("Later");
    project.ok(&format!("diff {first} now")).prints("Later");
    project.ok("diff yesterday --feature f").prints("+ Kept");
    assert_eq!(
        project.json(&format!("diff {first} {first}"))["changes"],
        json!([])
    );
}

#[test]
fn why_traces_a_file_through_stages_and_gates() {
    let project = crate::stages::approved();
    project.ok("stage start design");
    project
        .put("work/artifacts/F-1/architect.md", "Another design.")
        .ok("stage finish design");
    project.ok("stage start build");
    project
        .put("src/app.py", "print(3)\n")
        .put("work/artifacts/F-1/implementer.md", "Again.")
        .ok("stage finish build");
    project
        .ok("why src/app.py")
        .prints("by implementer in stage build")
        .prints("by architect in stage design")
        .prints("in qa_gate of F-1, but not as it is now")
        .prints("Nothing upstream");
    let why = project
        .put("spec/tech.md", "Changed.")
        .json("why src/app.py");
    assert_eq!(
        json!([
            why["state"],
            why["upstream_changed"],
            why["inputs"][2]["state"]
        ]),
        json!(["unchanged", true, "changed"])
    );
    project
        .run("why README.md")
        .exits(1)
        .says("--path README.md");
}

#[test]
fn why_follows_the_index_and_dispatches() {
    let project = crate::dispatch::code();
    project.ok("index create f");
    project.ok("index add-output f ArchitectureAnalyzer style.css");
    project.ok("index add-output f StoryMapper src/b.ts");
    let id = crate::dispatch::dispatch(&project, "--feature f --must-read src/b.ts src/a.ts");
    project
        .put("src/a.ts", "Done.")
        .ok(&format!("dispatch return {id} --files src/a.ts"));
    project.ok("write --feature f --task T --artifacts src/a.ts");
    project
        .ok("why src/a.ts")
        .prints(&format!("by coder in dispatch {id}"))
        .prints("by StoryMapper")
        .prints("by ArchitectureAnalyzer")
        .prints("Nothing upstream");
}

#[test]
fn status_shows_all_that_waits() {
    let project = crate::stages::approved();
    project.ok(
        "write --feature F-1 --task Export --key-files src/app.py --open-questions 'Which port?'",
    );
    let id = crate::dispatch::dispatch(&project, "");
    let status = project.put("src/app.py", "print(9)\n").ok("status");
    status
        .prints("Which port?")
        .prints("review_gate is stale")
        .prints("qa_gate stale")
        .prints("src/app.py is changed")
        .prints(&id);
}

#[test]
fn a_report_states_its_window_and_the_damage() {
    let (project, mut chain) = (Project::new(), Chain::new(1));
    project.put(
        &chain.file(),
        (0..2100)
            .map(|_| chain.line("memory.saved", "f", json!({"text": "</script>"})))
            .collect::<String>()
            + "damage\n",
    );
    project
        .ok("report -o r.html")
        .prints("the latest 2000 events; the ledger is damaged");
    assert_eq!(project.read("r.html").matches("</script>").count(), 2);
}
