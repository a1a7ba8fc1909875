//! Git's user name and the agent host, in headers and wherever we say who did something.

use serde_json::{Value, json};

use crate::support::mcp::McpClient;
use crate::support::{Project, assert_contains, assert_lacks};

/// A repository in which only git's files say who the user is.
fn configured_by_files() -> Project {
    Project::with_git().with_env("GIT_AUTHOR_NAME", "")
}

fn next_event(project: &Project) -> Value {
    project.ok("remember something");
    project.events().pop().unwrap()
}

#[test]
fn the_user_is_the_one_that_git_would_name_and_git_is_not_started() {
    let project = configured_by_files();
    let without_git = project.with_env("PATH", "");
    assert_eq!(next_event(&without_git).get("user"), None);

    project.put("../work.inc", "[user]\n\tname = Included");
    let folder = project.root.display();
    for (global, name) in [
        ("[user]\nname = Ann Lee ; a comment".to_owned(), "Ann Lee"),
        (
            "[User] NAME=\"Ann #1 \\\"Lee\\\"\"\r\n[user \"x\"]\nname = No".to_owned(),
            "Ann #1 \"Lee\"",
        ),
        (
            "[alias]\na = b \\\n[user]\nname = No\n[user]\nname = A\\\nnn".to_owned(),
            "Ann",
        ),
        (
            "[user]\nname = No\n[include]\npath = work.inc".to_owned(),
            "Included",
        ),
        (
            format!("[includeIf \"gitdir:{folder}/\"]\npath = ~/work.inc"),
            "Included",
        ),
        (
            "[user]\nname = Ann\n[includeIf \"gitdir:~/other/\"]\npath = work.inc".to_owned(),
            "Ann",
        ),
    ] {
        project.put("../.gitconfig", &global);
        assert_eq!(project.git("config user.name").trim(), name, "{global}");
        assert_eq!(next_event(&without_git)["user"], name, "{global}");
    }

    project.git("config user.name Local");
    assert_eq!(next_event(&without_git)["user"], "Local");
    assert_eq!(
        next_event(&without_git.with_env("GIT_AUTHOR_NAME", "Env"))["user"],
        "Env"
    );
}

#[test]
fn git_judges_a_condition_that_we_cannot() {
    let project = configured_by_files();
    project.put("../work.inc", "[user]\nname = On Main");
    project.put(
        "../.gitconfig",
        "[user]\nname = Ann\n[includeIf \"onbranch:main\"]\npath = work.inc",
    );
    assert_eq!(next_event(&project)["user"], "On Main");

    project.git("switch -qc other");
    assert_eq!(next_event(&project)["user"], "Ann");
}

#[test]
fn the_host_is_known_from_its_shell_its_client_and_its_hooks() {
    let project = Project::with_git();
    let in_claude = project.with_env("CLAUDECODE", 1);
    assert_eq!(next_event(&project).get("host"), None);
    assert_eq!(next_event(&in_claude)["host"], "claude");
    assert_eq!(
        next_event(&in_claude.with_env("GEMINI_CLI", 1)).get("host"),
        None
    );

    let mut client = McpClient::connect(&in_claude);
    client.request(
        "tools/call",
        json!({"name": "remember", "arguments": {"text": "x"}}),
    );
    client.close();
    assert_eq!(project.events().pop().unwrap()["host"], "test");

    let hook = |event: &str| json!({"hook_event_name": event, "session_id": "s"}).to_string();
    project.pipe("hook codex", hook("SessionStart"));
    let command = json!({
        "hook_event_name": "PreToolUse", "session_id": "s",
        "tool_name": "Bash", "tool_input": {"command": "make"},
    });
    project.pipe("hook codex", command.to_string());
    project.put("new.rs", "changed");
    project.pipe("hook codex", hook("SessionEnd"));
    let noted = project.events().pop().unwrap();
    assert_eq!([&noted["type"], &noted["host"]], ["changes.noted", "codex"]);
}

#[test]
fn names_stand_in_for_someone() {
    let project = Project::with_git()
        .with_env("GIT_AUTHOR_NAME", "Ann Lee")
        .with_env("CLAUDECODE", 1);
    project.put("a.rs", "");
    let hash = project.record("write --task T --artifacts a.rs");

    assert_eq!(project.events()[0]["actor"], "unknown");
    project.ok("log").prints("Ann Lee (claude) wrote a handoff");
    project
        .ok("why a.rs")
        .prints("produced by Ann Lee (claude) of");
    project
        .ok(&format!("show {hash}"))
        .prints("user     Ann Lee")
        .omits("unknown");

    project.ok("report -o report.html");
    assert_contains(
        &project.read("report.html"),
        r#""actor":"Ann Lee (claude)""#,
    );
    assert_lacks(&project.read("report.html"), r#""actor":"unknown""#);
}

#[test]
fn no_name_is_recorded_that_is_secret_turned_off_or_anothers() {
    let project = Project::with_git().with_env("CLAUDECODE", 1);
    let has_no_names = |event: &Value| event.get("user").is_none() && event.get("host").is_none();

    project.put("HANDOFF.md", "# Task\nTheirs\n\n## Next steps\n- Go on\n");
    project.ok("import HANDOFF.md");
    assert!(has_no_names(&project.events()[0]));

    project.put(".handoff/config.toml", "[secrets]\npatterns = ['ID-\\d+']");
    let event = next_event(&project.with_env("GIT_AUTHOR_NAME", "Ann\nID-42"));
    assert_eq!(event["user"], "Ann [masked]");

    project.put(
        ".handoff/config.toml",
        "[record]\nuser = false\nhost = false",
    );
    assert!(has_no_names(&next_event(&project)));
}
