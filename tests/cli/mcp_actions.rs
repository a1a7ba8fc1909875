//! Every action of every MCP tool does its work, as the command line then sees it.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::support::Project;
use crate::support::mcp::McpClient;
use crate::workflow::WORKFLOW;

/// A client that remembers which actions it has seen succeed.
struct Caller {
    client: McpClient,
    succeeded: BTreeSet<String>,
}

/// Such as `stage start`, or `recall` for a tool that has no actions.
fn action_name(tool: &str, action: &Value) -> String {
    match action.as_str() {
        Some(action) => format!("{tool} {action}"),
        None => tool.to_owned(),
    }
}

impl Caller {
    #[track_caller]
    fn answer(&mut self, tool: &str, arguments: &Value, is_error: bool) -> String {
        let params = json!({"name": tool, "arguments": arguments});
        let reply = self.client.request("tools/call", params);

        let result = &reply["result"];
        assert_eq!(result["isError"], is_error, "{tool} {arguments}: {reply}");
        result["content"][0]["text"].as_str().unwrap().to_owned()
    }

    #[track_caller]
    fn text(&mut self, tool: &str, arguments: Value) -> String {
        let text = self.answer(tool, &arguments, false);
        self.succeeded
            .insert(action_name(tool, &arguments["action"]));
        text
    }

    #[track_caller]
    fn json(&mut self, tool: &str, arguments: Value) -> Value {
        serde_json::from_str(&self.text(tool, arguments)).unwrap()
    }

    #[track_caller]
    fn refusal(&mut self, tool: &str, arguments: Value) -> String {
        self.answer(tool, &arguments, true)
    }

    fn listed_actions(&mut self) -> BTreeSet<String> {
        let mut names = BTreeSet::new();
        for tool in self.client.tools().as_array().unwrap() {
            let name = tool["name"].as_str().unwrap();
            match tool["inputSchema"]["properties"]["action"]["enum"].as_array() {
                Some(actions) => names.extend(actions.iter().map(|one| action_name(name, one))),
                None => names.extend([name.to_owned()]),
            }
        }
        names
    }
}

#[test]
fn every_listed_action_does_its_work() {
    let project = Project::with_git();
    let mut caller = Caller {
        client: McpClient::connect(&project),
        succeeded: BTreeSet::new(),
    };

    write_takes_every_list(&project, &mut caller);
    handoff_is_resumed_and_answered(&project, &mut caller);
    memory_and_history_are_searched(&project, &mut caller);
    index_grows_and_is_routed(&project, &mut caller);
    role_is_saved_and_shown(&project, &mut caller);
    dispatch_goes_to_its_verdict(&project, &mut caller);
    dispatch_is_cancelled(&project, &mut caller);
    stage_is_blocked_and_cancelled(&project, &mut caller);
    gate_rejects_and_approves(&project, &mut caller);
    ticket_is_added_and_claimed(&project, &mut caller);

    let listed = caller.listed_actions();
    let untested: Vec<_> = listed.difference(&caller.succeeded).collect();
    assert!(untested.is_empty(), "no call above covers {untested:?}");
    assert_eq!(caller.succeeded, listed);
    caller.client.close();
}

/// Each list gets its own name as its item, so that one which lands in another field shows.
fn write_takes_every_list(project: &Project, caller: &mut Caller) {
    let tools = caller.client.tools();
    let write = tools
        .as_array()
        .unwrap()
        .iter()
        .find(|tool| tool["name"] == "write");
    let properties = write.unwrap()["inputSchema"]["properties"]
        .as_object()
        .unwrap();
    let lists: Vec<_> = properties
        .keys()
        .filter(|key| properties[*key]["type"] == "array")
        // These end earlier items, and are no lists of a handoff.
        .filter(|key| !["done", "drop", "replaces"].contains(&key.as_str()))
        .collect();
    assert!(lists.len() >= 14, "{lists:?}");

    let mut arguments = json!({
        "task": "Export", "feature": "billing", "status": "blocked", "notes": "No BOM",
        "actor": "coder", "session_id": "s1", "also_progress_log": true,
    });
    for list in &lists {
        arguments[list] = json!([list]);
    }
    let receipt = caller.json("write", arguments);

    let event = project.events().pop().unwrap();
    assert_eq!(event["hash"], receipt["hash"]);
    assert_eq!(event["feature"], "billing");
    assert_eq!(event["actor"], "coder");
    assert_eq!(event["session"], "s1");
    assert_eq!(event["body"]["status"], "blocked");
    assert_eq!(event["body"]["notes"], "No BOM");
    for list in lists {
        let key = if list == "grep" {
            "grep_patterns"
        } else {
            list
        };
        assert_eq!(event["body"][key], json!([list]), "{list}");
    }
    assert_eq!(project.json("progress list")[0]["plan_id"], "billing");
}

fn handoff_is_resumed_and_answered(project: &Project, caller: &mut Caller) {
    let first = project.events()[0]["hash"].as_str().unwrap()[..8].to_owned();

    caller.json(
        "answer",
        json!({"id": format!("{first}-q1"), "text": "Yes"}),
    );
    caller.json(
        "answer",
        json!({"id": format!("{first}-d1"), "forget": true}),
    );
    caller.json(
        "write",
        json!({"feature": "billing", "update": true, "next_steps": ["Ship"]}),
    );

    let resumed = project.json("resume");
    assert_eq!(resumed["answers"][0]["answer"], "Yes");
    assert_eq!(resumed["decisions"], json!([]));
    assert_eq!(resumed["next_steps"], json!(["Ship"]));
    assert_eq!(resumed["notes"], "No BOM");

    assert!(caller.text("resume", json!({})).contains("1. Ship"));
    assert!(
        caller
            .text("resume", json!({"at": first}))
            .contains("1. next_steps")
    );
    assert!(caller.text("resume", json!({"max_bytes": 400})).len() <= 400);
    let unchecked = caller.json("resume", json!({"json": true, "no_check": true}));
    assert_eq!(unchecked["hash"], resumed["hash"]);
    assert_eq!(unchecked["drift"], Value::Null);

    let other = caller.json(
        "write",
        json!({"task": "Login", "new": true, "session_id": "s1"}),
    );
    assert_eq!(other["feature"], "login");
}

fn memory_and_history_are_searched(project: &Project, caller: &mut Caller) {
    let fact = json!({"text": "Staging is slow", "kind": "gotcha", "tags": ["network"]});
    let saved = caller.json("remember", fact);
    project.ok("remember 'Staging is reset on Mondays'");

    let found = project.json("recall staging --kind gotcha --tag network");
    assert_eq!(found[0]["id"], saved["id"]);
    assert_eq!(
        caller.json("recall", json!({"query": "slow staging", "limit": 1})),
        found
    );

    let log = caller.text("history", json!({"feature": "billing", "type": "handoff"}));
    assert_eq!(log.lines().count(), 2);
    assert_eq!(
        log + "\n",
        project.ok("log --feature billing --type handoff").out
    );
    let event = caller.json("history", json!({"hash": saved["hash"]}));
    assert_eq!(event["body"]["text"], "Staging is slow");
}

fn index_grows_and_is_routed(project: &Project, caller: &mut Caller) {
    let mut call = |mut arguments: Value| {
        arguments["feature"] = json!("billing");
        caller.json("index", arguments)
    };

    call(json!({"action": "create", "context_files": ["user-stories.md", "api.md"]}));
    call(json!({"action": "add_files", "reference_files": ["old.rs", "older.rs"]}));
    call(json!({"action": "remove", "path": "older.rs"}));
    call(json!({
        "action": "add_output", "agent": "ArchitectureAnalyzer", "path": "arch.json",
        "metadata": {"module": "tax"},
    }));

    let index = project.json("index show billing");
    assert_eq!(index["contextFiles"], json!(["user-stories.md", "api.md"]));
    assert_eq!(index["referenceFiles"], json!(["old.rs"]));
    assert_eq!(call(json!({"action": "show"})), index);

    let context = call(json!({"action": "get_context", "agent": "StoryMapper"}));
    assert_eq!(context["contextFiles"], json!(["user-stories.md"]));
    assert_eq!(context["agentOutputs"], json!(["arch.json"]));
    assert_eq!(context["metadata"], json!({"module": "tax"}));
}

fn role_is_saved_and_shown(project: &Project, caller: &mut Caller) {
    let write = json!({
        "action": "write", "role": "analyst", "scope": "tax", "feature": "billing",
        "task_dir": "notes/billing", "status": "clarification_needed", "completed_steps": ["Read"],
        "findings": ["Cents"], "assumptions": ["UTC"], "questions": ["Round?"],
    });
    caller.json("role", write.clone());

    let show = "role show analyst --scope tax --feature billing";
    let context = project.json(show);
    for key in [
        "status",
        "completed_steps",
        "findings",
        "assumptions",
        "questions",
        "task_dir",
    ] {
        assert_eq!(context[key], write[key], "{key}");
    }

    let asked = json!({"action": "show", "role": "analyst", "scope": "tax", "feature": "billing"});
    assert_eq!(caller.text("role", asked), project.ok(show).out);
    assert_eq!(
        caller.json("role", json!({"action": "list"})),
        json!([context])
    );
}

/// Makes a dispatch that must leave `locked/` alone, and returns its id.
fn new_dispatch(project: &Project, caller: &mut Caller) -> String {
    let manifest = json!({
        "agent": "coder", "task": "Fix the totals", "success_criteria": "Tests pass",
        "files": {"must_read": ["README.md"], "must_not_touch": ["locked/"]},
    });
    let arguments = json!({"action": "new", "feature": "totals", "manifest": manifest});
    let prompt = caller.text("dispatch", arguments);

    let open = project.json("dispatch list --open --feature totals");
    let id = open[0]["id"].as_str().unwrap();
    assert!(
        prompt.contains(&format!("handoff dispatch claim {id}")),
        "{prompt}"
    );
    id.to_owned()
}

fn dispatch_goes_to_its_verdict(project: &Project, caller: &mut Caller) {
    project.put("totals.rs", "Before.").commit("Add the totals");
    let id = new_dispatch(project, caller);
    let shown = || project.json(&format!("dispatch show {id}"));

    caller.json("dispatch", json!({"action": "claim", "id": id}));
    assert_eq!(shown()["state"], "claimed");

    caller.json(
        "dispatch",
        json!({"action": "amend", "id": id, "files": ["totals.rs"]}),
    );
    assert_eq!(
        shown()["manifest"]["files"]["must_read"],
        json!(["README.md", "totals.rs"])
    );

    let hand_back =
        json!({"action": "return", "id": id, "files": ["totals.rs"], "verification": "4 passed"});
    project
        .put("totals.rs", "After.")
        .put("locked/a.sql", "Sneaked.");
    assert!(
        caller
            .refusal("dispatch", hand_back.clone())
            .contains("locked/a.sql")
    );
    assert_eq!(shown()["state"], "violated");

    project.remove("locked");
    let returned = caller.json("dispatch", hand_back);
    assert_eq!(returned["changed"], json!(["totals.rs"]));
    assert_eq!(returned["undeclared"], json!([]));
    assert_eq!(returned["verification"], "4 passed");
    assert_eq!(shown()["state"], "returned");

    let verify = json!({"action": "verify", "id": id, "verdict": "pass", "verification": "Reran"});
    caller.json("dispatch", verify);
    assert_eq!(shown()["state"], "verified");
    assert_eq!(project.events().pop().unwrap()["body"]["notes"], "Reran");
    assert_eq!(
        caller.json("dispatch", json!({"action": "show", "id": id})),
        shown()
    );
}

fn dispatch_is_cancelled(project: &Project, caller: &mut Caller) {
    let id = new_dispatch(project, caller);

    caller.json("dispatch", json!({"action": "cancel", "id": id}));

    let listed = caller.json("dispatch", json!({"action": "list", "feature": "totals"}));
    assert_eq!(listed[1]["state"], "cancelled");
    assert_eq!(listed, project.json("dispatch list"));
}

fn stage_action(action: &str, stage: &str) -> Value {
    json!({"action": action, "stage": stage, "feature": "F-1"})
}

fn stage_is_blocked_and_cancelled(project: &Project, caller: &mut Caller) {
    let workflow = "- {name: build, owner: coder}\n\
        - {name: review_gate, owner: reviewer, output: work/review.json}\n\
        - {name: close, owner: leader}\n";
    project.put(WORKFLOW, workflow).commit("Add the workflow");
    project.ok("feature new F-1");
    project.ok("feature start F-1");
    let build = || project.json("stage list")[0].take();

    let prompt = caller.text("stage", stage_action("prompt", "build"));
    assert_eq!(prompt, project.ok("stage prompt build").out);

    let by_stranger = json!({"action": "start", "stage": "build", "role": "reviewer"});
    assert!(
        caller
            .refusal("stage", by_stranger)
            .contains("belongs to coder")
    );
    caller.json("stage", stage_action("start", "build"));
    assert_eq!(build()["state"], "running");

    let block = json!({"action": "block", "stage": "build", "needs": ["a.csv"], "reason": "Empty"});
    caller.json("stage", block);
    assert_eq!(build()["reason"], "needs a.csv: Empty");
    assert_eq!(
        caller.json("stage", json!({"action": "list"})),
        project.json("stage list")
    );

    caller.json(
        "stage",
        json!({"action": "cancel", "stage": "build", "reason": "Later"}),
    );
    let event = project.events().pop().unwrap();
    assert_eq!(event["type"], "stage.cancelled");
    assert_eq!(event["body"]["reason"], "Later");
}

fn reach_the_gate(project: &Project, caller: &mut Caller, verdict: &str) {
    caller.json("stage", stage_action("start", "build"));
    caller.json("stage", stage_action("finish", "build"));
    caller.json("stage", stage_action("start", "review_gate"));
    project.put("work/review.json", json!({"verdict": verdict}).to_string());
}

fn gate_rejects_and_approves(project: &Project, caller: &mut Caller) {
    let gate = || project.json("stage list")[1].take();

    reach_the_gate(project, caller, "rejected");
    caller.refusal("stage", stage_action("finish", "review_gate"));
    assert_eq!(gate()["state"], "rejected");

    reach_the_gate(project, caller, "approved");
    caller.json("stage", stage_action("finish", "review_gate"));
    assert_eq!(gate()["state"], "approved");

    // A commit would run the project's git hooks, which no MCP call may do.
    let head = project.git("rev-parse HEAD");
    caller.json("stage", stage_action("start", "close"));
    caller.json("stage", stage_action("finish", "close"));
    assert_eq!(project.events().pop().unwrap()["type"], "feature.completed");
    assert_eq!(project.git("rev-parse HEAD"), head);
}

fn ticket_is_added_and_claimed(project: &Project, caller: &mut Caller) {
    caller.json(
        "stage",
        json!({"action": "add", "feature": "F-2", "title": "Parse", "description": "As RFC 4180"}),
    );
    caller.json(
        "stage",
        json!({"action": "add", "feature": "F-3", "title": "Print", "after": ["F-2"], "priority": 0}),
    );

    let listed = caller.json("stage", json!({"action": "ready"}));
    assert_eq!(listed, project.json("ready"));
    assert_eq!(listed["blocked"][0]["waits_for"], json!(["F-2"]));
    assert_eq!(listed["blocked"][0]["priority"], 0);

    caller.refusal("stage", json!({"action": "claim", "feature": "F-3"}));
    let brief = caller.text("stage", json!({"action": "claim"}));
    assert!(brief.contains("As RFC 4180"), "{brief}");
    assert_eq!(project.json("ready")["ready"], json!([]));
}
