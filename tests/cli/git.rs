//! What git does to the project loses nothing.

use crate::support::{Project, VIEW, assert_contains, assert_same_keys};

#[test]
fn cleaning_stashing_and_resetting_lose_nothing() {
    let project = Project::with_git();
    let commands = [
        "clean -fdxq",
        "stash -uq",
        "reset -q --hard",
        "stash -aq",
        "clean -ffdxq",
    ];

    for (round, command) in commands.into_iter().enumerate() {
        project.ok(&format!("write --task T --notes round{round}"));
        project.git(command);

        project.ok("resume").prints(&format!("round{round}"));
        assert_eq!(project.json("verify")["events"], round + 1, "{command}");
    }

    project.remove(".handoff");
    project.ok("write --task T").says("restored");
    assert_eq!(project.events().len(), 6);
}

#[test]
fn each_worktree_resumes_its_own_branch_and_outlives_its_removal() {
    let project = Project::with_git();
    project.git("worktree add -q -b side ../side");
    let side = project.at("../side");

    project.ok("write --task 'On main'");
    side.ok("write --task 'On side'");
    assert_eq!(project.json("resume")["task"], "On main");
    assert_eq!(side.json("resume")["task"], "On side");
    assert_contains(&project.read(VIEW), "On main");
    assert_contains(&side.read(VIEW), "On side");

    project.git("worktree remove --force ../side");
    project.git("checkout -q side");
    assert_eq!(project.json("resume")["task"], "On side");

    project.git("checkout -q --orphan third");
    project.ok("resume").prints("latest of all");
}

#[test]
fn the_worktrees_of_a_bare_repository_share_a_store() {
    let project = Project::with_git();
    project.git("clone -q --bare . ../bare.git");
    let bare = project.at("../bare.git");
    bare.git("worktree add -q -b one ../one");
    bare.git("worktree add -q -b two ../two");

    project.at("../one").ok("write --task Shared");

    project.at("../two").ok("resume").prints("Shared");
}

#[test]
fn packed_references_and_a_detached_head_are_read() {
    let project = Project::with_git();
    project.git("pack-refs --all");
    project.ok("write --task Packed");
    project.git("checkout -q --detach");
    project.ok("write --task Detached");

    let events = project.events();
    let head = project.git("rev-parse HEAD");
    for event in &events {
        assert_eq!(event["commit"], head.trim());
    }
    assert_eq!(events[0]["branch"].as_str(), Some("main"));
    assert_eq!(events[1]["branch"].as_str(), None);
}

#[test]
fn a_checkout_of_an_older_view_is_no_edit() {
    let project = Project::with_git();
    project.ok("write --task T --notes older");
    project.commit("Keep the view");
    project.ok("write --task T --notes newer");

    project.git("checkout -q -- .");

    project.ok("resume").quietly().prints("newer");
    assert_eq!(project.events().len(), 2);
}

#[test]
fn a_fresh_clone_resumes_from_the_committed_view_whatever_its_line_ends() {
    let project = Project::with_git();
    project.ok(crate::write::FULL);
    project.commit("Keep the views");

    project.git("clone -q -c core.autocrlf=true . ../clone");
    let clone = project.at("../clone");
    assert!(clone.read(VIEW).contains("\r\n"));

    let keys = [
        "task",
        "timestamp",
        "next_steps",
        "decisions",
        "search_hints",
        "feature",
    ];
    assert_same_keys(&project.json("resume"), &clone.json("resume"), &keys);

    clone
        .ok("write --feature feature/webhooks --update --also-progress-log")
        .quietly();
    assert_eq!(clone.displaced(), "");
}
