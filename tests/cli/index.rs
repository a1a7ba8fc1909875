//! The context index and its routing.

use std::collections::BTreeSet;

use serde_json::json;

use crate::support::{Project, assert_contains};

const INDEX: &str = ".tmp/context-index/shop.json";

fn shop() -> Project {
    let project = Project::new();
    project.ok(
        "index create shop --reference-files old.rs --context-files g/architecture.md \
         g/Patterns.md g/history.md g/scoring.md g/api.md g/adr.md g/tasks.md g/security.md",
    );

    for (agent, path, metadata) in [
        ("ArchitectureAnalyzer", "arch", r#"{"a":1}"#),
        ("StoryMapper", "map", r#"{"s":2}"#),
        ("TaskManager", "task", "{}"),
    ] {
        project.put(path, "some words\n");
        project.ok(&format!(
            "index add-output shop {agent} {path} '{metadata}'"
        ));
    }
    project
}

#[test]
fn each_kind_of_agent_gets_its_part() {
    let project = shop();
    let all = project.json("index show shop")["contextFiles"].clone();
    let keys = ["contextFiles", "referenceFiles", "agentOutputs", "metadata"];
    let expected = json!({
        "ArchitectureAnalyzer": [["g/architecture.md"], ["old.rs"], [], {}],
        "StoryMapper": [["g/history.md"], [], ["arch"], {"a": 1}],
        "PrioritizationEngine": [["g/scoring.md"], [], ["map"], {"s": 2}],
        "ContractManager": [["g/api.md"], [], ["arch"], {"a": 1}],
        "ADRManager": [["g/adr.md"], [], ["arch"], {"a": 1}],
        "TaskManager": [
            ["g/tasks.md"],
            [],
            ["arch", "map", "task"],
            {"ArchitectureAnalyzer": {"a": 1}, "StoryMapper": {"s": 2}, "TaskManager": {}},
        ],
        "CoderAgent": [["g/security.md"], [], ["task"], {}],
        "Stranger": [all, [], [], {}],
    });

    for (agent, parts) in expected.as_object().unwrap() {
        let context = project
            .ok(&format!("index get-context shop {agent}"))
            .quietly()
            .json();
        for (position, key) in keys.into_iter().enumerate() {
            assert_eq!(context[key], parts[position], "{key} of {agent}");
        }
    }
}

#[test]
fn a_project_adds_and_replaces_roles() {
    let project = shop();
    project.put(
        ".handoff/config.toml",
        "language = 'ru'\n[roles.CoderAgent]\ncontext = ['g/a*.md']\n\
         outputs = ['StoryMapper', 'TaskManager']\ntoken_budget = 1\n",
    );

    let context = project
        .ok("index get-context shop CoderAgent")
        .says("budget of 1")
        .json();
    assert_eq!(
        context["contextFiles"],
        json!(["g/architecture.md", "g/api.md", "g/adr.md"])
    );
    assert_eq!(context["agentOutputs"], json!(["map", "task"]));

    project
        .ok("index get-context shop StoryMapper --prompt --task 'Map it'")
        .prints("- arch\n")
        .prints("\"a\": 1")
        .prints("Map it")
        .prints("Russian");

    let explained = project.json("index get-context shop StoryMapper --explain");
    assert_eq!(explained["saved_percent"], 66);
    assert_eq!(explained["files"][2]["reason"], "the path matches `story`");

    project.put(".handoff/config.toml", "[roles.X]\ncontext = 3\n");
    project.run("index list").exits(1).says("line 2");
}

#[test]
fn an_output_that_changed_or_went_is_named() {
    let project = shop();

    project
        .put("arch", "some words\r\n")
        .put("map", "other words")
        .remove("task");
    project
        .ok("index get-context shop TaskManager")
        .says("map has changed")
        .says("task is missing")
        .omits("output arch");

    project.ok("index add-output shop StoryMapper map");
    project.ok("index remove shop ./task");
    let context = project
        .ok("index get-context shop TaskManager")
        .quietly()
        .json();
    assert_eq!(context["agentOutputs"], json!(["arch", "map"]));
}

#[test]
fn metadata_is_a_small_object_that_keeps_its_order_and_digits() {
    let project = shop();

    let first = "{\"z\": 12345678901234567890123,\n \"a\": {\"old\": 1}, \"f\": 1.10}";
    project.ok(&format!("index add-output shop X p '{first}'"));
    project.ok("index add-output shop X p '{\"a\": {\"new\": 2}}'");
    let compact: String = project.read(INDEX).split_whitespace().collect();
    assert_contains(
        &compact,
        r#""outputs":["p"],"metadata":{"z":12345678901234567890123,"a":{"new":2},"f":1.10}"#,
    );

    let of_size = |bytes| {
        format!(
            "index add-output shop X p '{{\"k\":\"{}\"}}'",
            "x".repeat(bytes)
        )
    };
    project.ok(&of_size(3000)).says("2 KiB");
    project
        .run(&of_size(17_000))
        .exits(1)
        .says("16 KiB")
        .says("path instead");

    for bad in ["[1]", "3", "{\"a\": 1 2}", "{a}"] {
        project
            .run(&format!("index add-output shop X p '{bad}'"))
            .exits(1)
            .says("path instead");
    }
}

#[test]
fn an_index_is_made_once_and_must_exist() {
    let project = shop();

    project.run("index create shop").exits(1).says("already");
    for command in [
        "show x",
        "add-output x A p",
        "get-context x A",
        "add-files x --context-files p",
        "remove x p",
    ] {
        project
            .run(&format!("index {command}"))
            .exits(1)
            .says("handoff index create x");
    }
    project.run("index remove shop absent").exits(1);
}

#[test]
fn the_view_is_what_show_prints_at_any_time() {
    let project = shop();
    let view = project.read(INDEX);
    let hash = project.json("status")["last_event"].take();
    assert_eq!(project.ok("index show shop").out, format!("{view}\n"));

    project.ok("index add-files shop --context-files g/new.md g/api.md");
    let shown = project.ok(&format!("index show shop --at {hash}")).out;
    assert_eq!(shown.trim(), view);
    project.ok(&format!("replay --at {hash} --out then"));
    assert_eq!(project.read(&format!("then/{INDEX}")), view);
    project.assert_views_come_back(&[INDEX]);

    project.put(INDEX, "{\"mine\": true}");
    project.ok("index add-output shop X p").says("displaced");
    assert_contains(&project.displaced(), "mine");
}

#[test]
fn a_view_that_is_only_behind_is_not_taken_for_anothers() {
    let project = Project::with_git();
    project.git("worktree add -q -b side ../side");
    project.ok("index create shop");

    for place in [&project.at("../side"), &project, &project.at("../side")] {
        place.ok("index add-output shop A p").quietly();
    }
}

#[test]
fn any_name_gets_a_file_of_its_own() {
    let project = Project::new();
    let names = [
        "Auth",
        "auth",
        "a/b",
        "a-b",
        "../up",
        "CON",
        "Счёт",
        &"я".repeat(100),
        "trailing.",
    ];

    for name in names {
        project.ok(&format!("index create '{name}'")).quietly();
    }

    // The files must differ even where case does not, lie in the one folder, and suit Windows.
    let files: BTreeSet<_> = project
        .views()
        .keys()
        .map(|path| path.to_lowercase())
        .collect();
    let is_safe = |path: &&String| path.matches('/').count() == 2 && !path.ends_with("/con.json");
    assert_eq!(
        files.iter().filter(is_safe).count(),
        names.len(),
        "{files:?}"
    );

    for plain in ["Auth", "a-b", "Счёт"] {
        let path = project.path(&format!(".tmp/context-index/{plain}.json"));
        assert!(path.exists(), "{plain}");
    }
}

#[test]
fn sixteen_agents_at_once_lose_no_output() {
    let project = &Project::new();
    project.ok("index create shop");

    std::thread::scope(|scope| {
        for agent in 0..16 {
            scope.spawn(move || {
                let role = agent % 4;
                for round in 0..20 {
                    let add = format!("index add-output shop A{role} out/{agent}-{round}");
                    project.ok(&add).quietly();
                }
            });
        }
    });

    let index = project.read_json(INDEX);
    let agents = index["agents"].as_object().unwrap().values();
    let outputs: usize = agents
        .map(|work| work["outputs"].as_array().unwrap().len())
        .sum();
    assert_eq!(outputs, 320);
}
