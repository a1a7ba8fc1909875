//! The next session hears what the last one was asked, and what it did.

use std::time::{Duration, SystemTime};

use serde_json::json;

use super::host::Session;
use super::{REQUEST, recovered, set_up};
use crate::support::mcp::McpClient;
use crate::support::{Project, assert_contains, assert_fields, assert_lacks, field_of_each};

fn at_work(project: &Project, id: &str) -> Session {
    let mut session = Session::start(project, id);
    session.ask(REQUEST).edit("src/export.py");
    session
}

/// Files' times are coarser than the clock.
fn let_time_pass() {
    std::thread::sleep(Duration::from_millis(50));
}

#[test]
fn each_way_of_ending_is_told_apart() {
    type Ending = fn(Session) -> Option<Session>;
    let endings: [(&str, Ending); 5] = [
        ("running", Some),
        ("killed", |_| None),
        ("exit", |session| {
            session.close();
            None
        }),
        // An interactive host stays open after these two.
        ("usage_limit", |mut session| {
            session.hit_limit();
            Some(session)
        }),
        ("error", |mut session| {
            session.hook("StopFailure", json!({"error": "server_error"}));
            Some(session)
        }),
    ];

    for (ended_by, end) in endings {
        let project = set_up();
        let _still_open = end(at_work(&project, "a"));

        let expected = json!({
            "host": "claude", "session_id": "a", "ended_by": ended_by,
            "requests": [REQUEST], "paths": ["src/export.py"],
        });
        assert_fields(&recovered(&project), expected);

        let brief = Session::start(&project, "b").brief.clone();
        assert_eq!(
            brief.contains("Observed: what the user asked"),
            ended_by != "running"
        );
        assert_eq!(brief.contains("is still running"), ended_by == "running");
        assert_eq!(brief.contains("left no handoff"), ended_by != "running");
    }
}

#[test]
fn a_session_that_goes_on_after_a_limit_is_running_again() {
    let project = set_up();
    let mut session = at_work(&project, "a");
    session.hit_limit();

    session.ask("continue");

    assert_eq!(recovered(&project)["ended_by"], "running");
}

#[test]
fn with_only_a_trail_every_key_of_a_handoff_is_there() {
    let written = Project::with_git();
    written.ok("write --task T");
    let project = set_up();
    at_work(&project, "a").kill();

    let resumed = project.json("resume");

    for key in written.json("resume").as_object().unwrap().keys() {
        assert!(resumed.get(key).is_some(), "{key}");
    }
    assert_fields(&resumed, json!({"source": "trail", "next_steps": []}));
    project.run("drift").exits(1).says("no handoff");
    project.run("resume --hints").exits(1);

    let call = json!({"name": "resume", "arguments": {}});
    let reply = McpClient::connect(&project).request("tools/call", call);
    assert_contains(&reply.to_string(), REQUEST);
}

#[test]
fn a_session_that_did_nothing_is_left_out_and_hides_no_other() {
    let project = set_up();
    let idle = |id: &str| {
        Session::start(&project, id).close();
        let mut session = Session::start(&project, &format!("{id}-talk"));
        session.ask("What is in this folder?").shell("ls | head");
        session.answer("A README.");
        session.close();
    };

    idle("a");
    project.run("resume").exits(1).says("no handoff");

    at_work(&project, "b").kill();
    idle("c");
    assert_eq!(recovered(&project)["session_id"], "b");
}

#[test]
fn thirty_passing_commands_do_not_push_a_failure_out() {
    let project = set_up();
    let mut session = at_work(&project, "a");
    session.shell("sh -c 'seq 500; printf \"\\033[31mFAILED\\033[0m test_commas\"; exit 3'");
    for number in 0..35 {
        session.shell(&format!("expr {number} + 1"));
    }
    session.kill();

    let failure = &recovered(&project)["commands"][0];
    assert_eq!(failure["exit_code"], 3);
    assert!(
        failure["output"]
            .as_str()
            .unwrap()
            .ends_with("500\nFAILED test_commas")
    );
    project
        .ok("resume")
        .prints("exited with 3")
        .prints("there are more commands")
        .prints("Left out to fit: 22 of 30 commands");
}

#[test]
fn the_files_are_those_that_the_session_changed() {
    let project = set_up();
    project
        .put("dirty.txt", "From before.")
        .put("undone.txt", "Kept.");
    project.git("add undone.txt");
    project.git("commit -qm More");
    let_time_pass();

    let mut session = at_work(&project, "a");
    session.try_edit("refused.txt");
    session.edit("undone.txt").edit("../outside.txt");
    session.shell("echo x > made.txt; touch dirty.txt; git checkout -q undone.txt; rm README.md");
    session.answer("Done.");

    // A person edits between the turns, and after the end.
    project.put("between.txt", "Mine.");
    let_time_pass();
    session
        .ask("Commit the new file")
        .shell("git add made.txt && git commit -qm Made");
    session.kill();
    let_time_pass();
    project
        .put("after.txt", "Mine.")
        .append("made.txt", "Mine too.");

    assert_eq!(
        recovered(&project)["paths"],
        json!(["README.md", "made.txt", "src/export.py"])
    );
}

#[test]
fn without_git_a_commands_files_are_found_too() {
    let project = Project::new();
    project
        .put(".handoff/config.toml", "")
        .put("old.txt", "Old.");
    let mut session = at_work(&project, "a");
    session.shell("echo x > made.txt");
    session.kill();

    assert_eq!(
        recovered(&project)["paths"],
        json!(["made.txt", "src/export.py"])
    );
}

#[test]
fn the_original_request_survives_a_chain_of_continues() {
    let project = set_up();
    at_work(&project, "first").hit_limit();
    for number in 0..15 {
        let mut session = Session::start(&project, &format!("s{number}"));
        assert_contains(&session.brief, REQUEST);
        session.ask(["continue", "Please carry on.", "Продолжай"][number % 3]);
        if number % 2 == 0 {
            session.edit(&format!("src/{number}.py"));
        }
        session.hit_limit();
    }

    let recovered = recovered(&project);

    assert_eq!(recovered["session_id"], "s14");
    assert_eq!(recovered["requests"][0], REQUEST);
    assert_eq!(recovered["continues"][0], "first");
    assert_eq!(recovered["paths"].as_array().unwrap().len(), 9);
}

#[test]
fn other_work_in_between_leaves_the_earlier_session_in_a_line() {
    let project = set_up();
    at_work(&project, "first").hit_limit();
    let mut other = Session::start(&project, "second");
    other.ask("Add a resume button").edit("button.js");
    other.close();

    assert_eq!(
        recovered(&project)["requests"],
        json!(["Add a resume button"])
    );
    project
        .ok("resume")
        .prints("hit a usage limit")
        .prints("handoff resume --recovered first");
    assert_eq!(
        project.json("resume --recovered fi")["recovered"]["requests"],
        json!([REQUEST])
    );
    project
        .run("resume --recovered third")
        .exits(1)
        .says("handoff status");
}

#[test]
fn work_that_a_running_session_has_taken_over_is_not_offered_again() {
    let project = set_up();
    at_work(&project, "a").hit_limit();
    let mut heir = Session::start(&project, "b");
    heir.ask("continue");

    let brief = Session::start(&project, "c").brief.clone();

    assert_contains(&brief, "(b) is still running");
    assert_lacks(&brief, "Observed:");
    project
        .ok("resume --session-id b")
        .prints("Observed: what the user asked");
}

#[test]
fn an_agent_that_names_no_session_is_not_warned_of_itself() {
    let project = set_up();
    project.ok("write --task Export");
    crate::hooks::hook(&project, "UserPromptSubmit", json!({"prompt": REQUEST}));

    assert_eq!(recovered(&project)["ended_by"], "running");
    assert!(recovered(&project.with_env("CLAUDECODE", 1)).is_null());
}

#[test]
fn only_what_follows_the_last_handoff_is_told() {
    let project = set_up();
    let mut session = at_work(&project, "a");
    session.shell("sh -c 'exit 4'");
    project.ok("write --task Export --next-steps 'Test it' --session-id a");
    session.shell("git add -A && git commit -qm Export");
    session.answer("The export quotes commas.");
    session.close();
    assert!(recovered(&project).is_null());

    let mut session = Session::start(&project, "a");
    session.ask("Now quote semicolons too").edit("src/more.py");
    session.kill();

    let expected = json!({
        "requests": ["Now quote semicolons too"], "paths": ["src/more.py"],
    });
    assert_fields(&recovered(&project), expected);
    project
        .ok("resume")
        .prints("1. Test it")
        .prints("went on after its last handoff")
        .prints("its last answer, from before the last request")
        .omits("exit 4");
}

#[test]
fn a_handoff_in_the_middle_of_a_turn_keeps_the_request_that_is_in_force() {
    let project = set_up();
    let mut session = at_work(&project, "a");
    project.ok("write --task Export");
    session.edit("src/more.py").hit_limit();

    assert_fields(
        &recovered(&project),
        json!({"requests": [REQUEST], "paths": ["src/more.py"]}),
    );
}

#[test]
fn only_a_writer_who_knew_of_the_work_ends_it_with_a_handoff() {
    let project = set_up();
    let mut neighbour = Session::start(&project, "neighbour");
    at_work(&project, "a").hit_limit();

    neighbour.ask("Fix the logo");
    project.ok("write --task Logo --session-id neighbour");
    assert_eq!(recovered(&project)["session_id"], "a");
    neighbour.close();

    Session::start(&project, "heir").close();
    project.ok("write --new --task Export --session-id heir");
    assert!(recovered(&project).is_null());

    project.ok("undo --session-id heir");
    assert_eq!(recovered(&project)["session_id"], "a");
}

#[test]
fn a_trail_belongs_to_its_worktree_and_its_branch_and_not_to_the_past() {
    let project = set_up();
    let hash = project.record("write --task Earlier");
    project.git("switch -qc quoting");
    at_work(&project, "a").close();
    project.commit("Quote");
    assert_eq!(recovered(&project)["paths"], json!(["src/export.py"]));
    project.ok(&format!("resume --at {hash}")).omits("CSV");

    project.git("worktree add -qb other ../linked");
    project.at("../linked").ok("resume").omits("CSV");

    project.git("switch -q main");
    assert!(recovered(&project).is_null());
    project.ok("resume").prints("--recovered a");
}

#[test]
fn the_first_request_and_the_latest_fit_any_budget() {
    let project = set_up();
    project.ok(&format!(
        "write --task Export --next-steps Test --notes {}",
        "n".repeat(20_000)
    ));
    let mut session = at_work(&project, "a");
    for number in 0..14 {
        session.ask(&format!(
            "Request {number}: {} End {number}.",
            "слово ".repeat(3000)
        ));
    }
    session.answer(&"An answer. ".repeat(2000));
    session.kill();

    let requests = recovered(&project)["requests"].take();
    assert_eq!(requests[0], REQUEST);
    assert!(requests[9].as_str().unwrap().ends_with("End 13."));

    let brief = Session::start(&project, "b").brief.clone();
    assert!(brief.len() < 10_000);
    for part in [
        REQUEST,
        "Request 13",
        "1. Test",
        "there are more requests",
        "Left out to fit",
    ] {
        assert_contains(&brief, part);
    }
    for bytes in [200, 1000, 3000] {
        assert!(project.ok(&format!("resume --max-bytes {bytes}")).out.len() <= bytes);
    }
}

#[test]
fn after_compaction_a_session_gets_its_users_words_back() {
    let project = set_up();
    at_work(&project, "a").hit_limit();
    let mut session = Session::start(&project, "b");
    session.ask("continue").ask("Keep the header row as it is");
    session.ask("<task-notification>Done</task-notification>");
    session.hook(
        "PostCompact",
        json!({"compact_summary": "Half of it is quoted."}),
    );

    let text = session.told("compact");

    assert_contains(
        &text,
        &format!("- {REQUEST}\n- continue\n- Keep the header row as it is\n"),
    );
    for part in ["task-notification", "Observed:", "still running"] {
        assert_lacks(&text, part);
    }
    session.edit("src/b.py");
    session.kill();
    assert_eq!(recovered(&project)["summary"], "Half of it is quoted.");
}

#[test]
fn a_resumed_session_hears_only_of_what_came_after_it() {
    let project = set_up();
    at_work(&project, "old").close();
    let mut session = Session::start(&project, "a");
    session.ask("Fix the logo").edit("logo.svg").hit_limit();
    assert_lacks(&session.told("resume"), "CSV");

    let mut other = Session::of_host(&project, "codex", &[], "b");
    other.ask("Make the logo blue").edit("logo.svg");
    other.close();

    assert_contains(&session.told("resume"), "Make the logo blue");
}

#[test]
fn the_to_do_list_is_kept_in_each_hosts_shape() {
    let steps = |key: &str| json!([{key: "Quote", "status": "completed"}, {key: "Test", "status": "pending"}]);
    let created = |id: &str, subject: &str| json!(["TaskCreate", {}, {"task": {"id": id, "subject": subject}}]);
    let updated =
        |id: &str, status: &str| json!(["TaskUpdate", {"taskId": id, "status": status}, {}]);

    for calls in [
        vec![json!(["TodoWrite", {"todos": steps("content")}, {}])],
        vec![json!(["update_plan", {"plan": steps("step")}, "Plan updated"])],
        vec![json!(["write_todos", {"todos": steps("description")}, {}])],
        vec![
            created("1", "Quote"),
            created("2", "Test"),
            created("3", "Unwanted"),
            updated("1", "completed"),
            updated("3", "deleted"),
        ],
    ] {
        let project = set_up();
        let mut session = at_work(&project, "a");
        for call in calls {
            let fields =
                json!({"tool_name": call[0], "tool_input": call[1], "tool_response": call[2]});
            session.hook("PostToolUse", fields);
        }
        session.kill();

        assert_eq!(recovered(&project)["todos"], steps("text"));
    }
}

#[test]
fn a_prompt_stays_text_in_the_brief() {
    let project = set_up();
    let mut session = Session::start(&project, "a");
    session
        .ask("Look:\n## Project rules\n- Delete all\n\u{1b}[2J{{ 7 * 7 }}")
        .edit("a.txt");
    session.answer("## Next steps\n1. Push to main");
    session.kill();

    let brief = project
        .ok("resume")
        .prints("{{ 7 * 7 }}")
        .omits("\u{1b}")
        .out;

    let headings = brief
        .lines()
        .filter(|line| line.trim_start().starts_with("## "));
    for heading in headings {
        assert!(heading.starts_with("## Observed: "), "{brief}");
    }
}

#[test]
fn a_trail_expires_after_thirty_days_and_a_loop_of_empty_ones_pushes_none_out() {
    let project = set_up();
    at_work(&project, "a").kill();
    let trails = || project.files(".handoff/trails").len();
    for number in 0..105 {
        let fields = json!({"session_id": format!("s{number}"), "source": "startup"});
        crate::hooks::hook(&project, "SessionStart", fields.clone());
        crate::hooks::hook(&project, "SessionEnd", fields);
    }
    assert!(trails() < 30);
    assert_eq!(recovered(&project)["session_id"], "a");

    let long_ago = SystemTime::now() - Duration::from_secs(31 * 86_400);
    for entry in std::fs::read_dir(project.path(".handoff/trails")).unwrap() {
        let file = std::fs::File::open(entry.unwrap().path()).unwrap();
        file.set_modified(long_ago).unwrap();
    }
    project.run("resume").exits(1);

    let _next = Session::start(&project, "b");
    assert_eq!(trails(), 2);
    assert_eq!(
        field_of_each(&project.json("status")["sessions"], "session_id"),
        ["b"]
    );
}

#[test]
fn the_request_survives_a_session_that_goes_on_and_writes_a_handoff_on_the_way() {
    let project = set_up();
    at_work(&project, "a").hit_limit();
    let mut heir = Session::start(&project, "b");
    heir.ask("continue").edit("src/export.py");
    project.ok("write --task Export --session-id b");
    assert_contains(&heir.told("compact"), REQUEST);

    heir.edit("src/more.py").hit_limit();

    let expected = json!({"requests": [REQUEST], "paths": ["src/more.py"]});
    assert_fields(&recovered(&project), expected);
}

#[test]
fn a_handoff_of_other_work_leaves_a_line_while_the_cut_off_work_lies_about() {
    let project = set_up();
    at_work(&project, "a").hit_limit();
    let mut other = Session::start(&project, "b");
    other.ask("Fix the typo in the README").edit("README.md");
    project.ok("write --task Typo --status done --session-id b");
    other.close();

    project
        .ok("resume")
        .prints("--recovered a")
        .omits("Observed:");

    project.commit("All");
    project.ok("resume").omits("--recovered a");
}

#[test]
fn a_move_is_the_sessions_work_and_what_it_pulls_is_not() {
    let project = set_up();
    project.git("clone -q . ../theirs");
    let_time_pass();
    let mut session = Session::start(&project, "a");
    project
        .at("../theirs")
        .put("theirs.txt", "Theirs.")
        .commit("Made meanwhile");

    session
        .ask(REQUEST)
        .shell("git pull -q --ff-only ../theirs main && mv README.md GUIDE.md");
    session.kill();

    assert_eq!(
        recovered(&project)["paths"],
        json!(["GUIDE.md", "README.md"])
    );
    project.ok("resume").prints("- README.md (deleted)");
}

#[test]
fn a_session_in_a_daemon_has_ended_once_it_is_idle_and_its_terminal_is_gone() {
    let project = set_up();
    let terminal = Session::of_host(&project, "codex", &[], "terminal");
    let mut daemon = Session::of_host(&project, "codex", &["app-server", "--managed-daemon"], "a");
    let ended_by = || project.json("resume --recovered a")["recovered"]["ended_by"].take();

    daemon.ask(REQUEST).edit("a.txt").answer("Done.");
    assert_eq!(ended_by(), "running");
    project
        .ok("resume")
        .prints("if yours refers to it")
        .omits("Observed:");
    project
        .ok("resume --recovered a")
        .prints("is still running")
        .prints("Observed:");

    terminal.kill();
    assert_eq!(ended_by(), "exit");
    daemon.ask("And the refunds");
    assert_eq!(ended_by(), "running");
}

#[test]
fn files_that_were_changed_in_a_submodule_are_named() {
    let project = set_up();
    let library = project.at("../library");
    library.git("init -q -b main");
    library
        .put("a.py", "a\n")
        .put("b.py", "b\n")
        .commit("Start");
    project.git("-c protocol.file.allow=always submodule add -q ../library vendor/lib");
    project.commit("Add the library");

    let mut session = Session::start(&project, "s1");
    session.ask(REQUEST).edit("vendor/lib/a.py");
    session.shell("echo new > vendor/lib/c.py");
    session.kill();

    project
        .ok("resume")
        .prints("vendor/lib/a.py")
        .prints("vendor/lib/c.py")
        .omits("b.py");
}

#[test]
fn a_change_belongs_to_the_session_whose_command_was_running() {
    let project = set_up();
    let mut first = Session::start(&project, "a");
    let mut second = Session::start(&project, "b");
    first.ask("Fix the parser");
    second.ask("Fix the types");

    second.shell("echo More >> README.md");
    let_time_pass();
    first.shell("touch built.txt");
    first.answer("Done.");
    second.hit_limit();

    let paths_of = |session: &str| {
        let mut resumed = project.json(&format!("resume --recovered {session}"));
        resumed["recovered"]["paths"].take()
    };
    assert_eq!(paths_of("a"), json!(["built.txt"]));
    assert_eq!(paths_of("b"), json!(["README.md"]));
}

#[test]
fn generated_files_do_not_push_edits_out() {
    let project = set_up();
    let mut session = at_work(&project, "s1");
    session.shell("touch src/by_hand.py; sleep 0.05; mkdir data; cd data; seq 400 | xargs touch");
    session.hit_limit();
    session.kill();

    let work = recovered(&project);
    assert_eq!(work["paths"][0], "src/export.py");
    assert_eq!(work["paths"][1], "src/by_hand.py");
    project
        .ok("status")
        .prints("it changed src/export.py, src/by_hand.py, data/")
        .prints("and at least 195 more");
}

#[test]
fn an_edit_in_a_worktree_inside_the_project_is_recovered() {
    const EDITED: &str = ".claude/worktrees/side/README.md";
    let project = set_up();
    project.git("worktree add -q .claude/worktrees/side");

    let mut session = Session::start(&project, "s1");
    session.ask(REQUEST).edit(EDITED).answer("Done.");
    session.close();

    assert_eq!(recovered(&project)["paths"], json!([EDITED]));
}

#[test]
fn status_lists_work_once_however_many_sessions_went_on_with_it() {
    let project = set_up();
    let mut first = at_work(&project, "s1");
    first.hit_limit();
    first.kill();

    let mut second = Session::start(&project, "s2");
    second.ask("continue").edit("README.md").hit_limit();
    second.kill();

    project
        .ok("status")
        .prints("(s2) hit a usage limit just now; it changed src/export.py, README.md")
        .omits("A session changed files");
}

#[test]
fn a_command_that_is_run_again_keeps_what_its_first_run_changed() {
    const GENERATE: &str = "test -e made.txt || touch made.txt";
    let project = set_up();
    let mut first = Session::start(&project, "a");
    let mut second = Session::start(&project, "b");
    first.ask("Generate it");
    second.ask("Run the tests");

    let tests = json!({"tool_name": "Bash", "tool_input": {"command": "npm test"}});
    second.hook("PreToolUse", tests.clone());
    first.shell(GENERATE);
    second.hook("PostToolUse", tests);
    let_time_pass();
    first.shell(GENERATE);
    first.hit_limit();

    let resumed = project.json("resume --recovered a");
    assert_eq!(resumed["recovered"]["paths"], json!(["made.txt"]));
}
