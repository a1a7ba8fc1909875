//! Syncing through real git and through folders.

use serde_json::json;

use crate::support::forge::Chain;
use crate::support::{Project, VIEW};

/// A repository that is pushed to a bare remote.
fn origin() -> Project {
    let project = Project::with_git();
    project.git("init -q --bare -b main ../remote.git");
    project.git("remote add origin ../remote.git");
    project.git("push -q -u origin main");
    project
}

fn clone(project: &Project, name: &str) -> Project {
    project.git(&format!("clone -q ../remote.git ../{name}"));
    project.at(&format!("../{name}"))
}

fn pair() -> (Project, Project) {
    let one = Project::new();
    (one.at("../other"), one)
}

const SYNC: &str = "sync --dir ../drive";

fn stored(project: &Project) -> String {
    [".handoff/log", ".handoff/cache", ".claude"]
        .iter()
        .flat_map(|dir| project.files(dir))
        .map(|(_, bytes)| String::from_utf8_lossy(&bytes).into_owned())
        .collect()
}

#[test]
fn a_fresh_clone_needs_only_a_sync_which_touches_nothing_else() {
    let project = origin();
    project.ok("write --task Export --next-steps Quote");
    project
        .ok("sync")
        .says("will publish 1 event to origin")
        .prints("sent 1");
    let other = clone(&project, "other");
    other.run("resume").exits(1).says("handoff sync");
    other
        .ok("sync")
        .prints("received 1 event, sent 0")
        .quietly();
    other.ok("resume").prints("Quote");
    assert_eq!(
        (
            other.git("status --porcelain"),
            other.git("branch -a").lines().count()
        ),
        (String::new(), 3)
    );
    for round in 0..3 {
        project.ok(&format!("remember {round}"));
        project.ok("status").prints("origin: 1 event to send");
        project.ok("sync --push").prints("sent 1").quietly();
    }
    assert_eq!(
        project
            .git("ls-remote origin refs/handoff/*")
            .lines()
            .count(),
        1
    );
    other.ok("sync --pull").prints("received 3");
    other.ok("sync").prints("received 0 events, sent 0");
}

#[test]
fn eight_clones_sync_at_once() {
    let project = origin();
    let clones: Vec<_> = (0..8)
        .map(|number| clone(&project, &format!("c{number}")))
        .collect();
    for round in 0..3 {
        std::thread::scope(|scope| {
            for clone in &clones {
                scope.spawn(move || {
                    (round < 2).then(|| clone.ok("write --feature shared --task Work"));
                    clone.ok("sync");
                });
            }
        });
    }
    assert_eq!(clones[0].events().len(), 16);
    clones
        .iter()
        .for_each(|clone| assert_eq!(clone.ok("replay").out, clones[0].ok("replay").out));
}

#[test]
fn the_shared_folder_survives_every_kind_of_merge() {
    for autocrlf in [false, true] {
        for merge in [
            "merge -q --no-edit side",
            "rebase -q side",
            "merge -q --squash side",
            "cherry-pick side",
        ] {
            let project = origin();
            project.git(&format!("config --global core.autocrlf {autocrlf}"));
            project
                .put(".gitignore", ".claude/\n")
                .ok("write --feature f --task Base");
            project.ok("sync --dir .handoff/shared");
            project.commit("Base");
            project.git("push -q");
            let agent = clone(&project, "agent");
            agent.ok("write --feature f --update --next-steps 'From the cloud'");
            agent.commit("Side");
            project.ok("write --feature f --update --next-steps 'From the laptop'");
            project.commit("Main");
            project.git("fetch -q ../agent main:side");
            project.git(merge);
            project
                .ok("resume")
                .prints("From the cloud")
                .prints("From the laptop")
                .prints("Diverged");
            project.ok("verify").prints("3 intact events");
        }
    }
}

#[test]
fn diverged_handoffs_show_until_the_next_and_a_wrong_clock_does_not_stay_on_top() {
    let (one, other) = pair();
    let mut ahead = Chain::new(1);
    ahead.clock += 1_000_000_000_000_000;
    one.put(
        &ahead.file(),
        ahead.line(
            "handoff.written",
            "f",
            json!({"task": "T", "status": "in_progress", "next_steps": ["Future"]}),
        ),
    );
    other.ok("write --feature f --task T --next-steps Present");
    [&one, &other].iter().for_each(|store| drop(store.ok(SYNC)));
    let resumed = other.json("resume --feature f");
    assert_eq!(
        json!([resumed["next_steps"], resumed["diverged"][0]["next_steps"]]),
        json!([["Future"], ["Present"]])
    );
    other
        .ok("write --feature f --next-steps Agreed")
        .says("Present");
    [&other, &one].iter().for_each(|store| drop(store.ok(SYNC)));
    let resumed = one.json("resume");
    assert_eq!(
        json!([resumed["next_steps"], resumed["diverged"]]),
        json!([["Agreed"], []])
    );
}

#[test]
fn rules_that_clash_show_in_status() {
    let (one, other) = pair();
    one.ok("feature new F-1 --title One");
    other.ok("feature new F-1 --title Another");
    [&one, &other].iter().for_each(|store| drop(store.ok(SYNC)));
    other
        .ok("status")
        .prints("F-1: it was also created as \"Another\"");
}

#[test]
fn a_bad_chunk_is_refused_by_name_and_the_rest_arrive() {
    let (one, other) = pair();
    one.ok("remember First");
    one.ok(SYNC);
    let (name, whole) = one.at("../drive").files("").pop_first().unwrap();
    one.ok("remember Second");
    one.ok(SYNC);
    let drive = one.at("../drive");
    drive.put(&name, &whole[..whole.len() / 2]);
    std::fs::File::create(drive.path("huge.jsonl"))
        .unwrap()
        .set_len(40 << 20)
        .unwrap();
    other
        .run(SYNC)
        .exits(3)
        .says(&name)
        .says("half copied")
        .says("huge.jsonl: it is over the limit")
        .prints("received 1");
    other.ok("verify").prints("not received");
    drive.remove("huge.jsonl");
    drive.remove(&name);
    one.ok(SYNC).prints("sent 1");
    other.ok(SYNC).prints("received 1");
    assert_eq!(one.ok("replay").out, other.ok("replay").out);
}

#[test]
fn a_restored_backup_forks_and_both_sides_are_kept() {
    let project = origin();
    project.ok("remember Common");
    project.ok("sync");
    let backup: Vec<_> = [".handoff/log", ".handoff/cache"]
        .iter()
        .flat_map(|dir| project.files(dir))
        .collect();
    project.ok("remember Lost");
    project.ok("sync");
    backup
        .iter()
        .for_each(|(path, bytes)| _ = project.put(path, bytes));
    project.ok("remember Restored");
    project.ok("sync").prints("received 1 event, sent 1");
    project.ok("remember Later");
    project
        .ok("verify")
        .prints("forks")
        .prints("4 intact events in 2 chains");
}

#[test]
fn a_redaction_spreads_and_the_body_never_comes_back() {
    let (one, other) = pair();
    let hash = one.record("write --task Work --notes 'the private sentence'");
    [&one, &other].iter().for_each(|store| drop(store.ok(SYNC)));
    other.ok("render");
    one.ok(&format!("redact {hash} --reason Private"));
    other.ok("sync --dir ../second");
    one.ok("sync --dir ../second");
    one.ok(SYNC);
    other.ok(SYNC).prints("erased the text of 1");
    let late = one.at("../late");
    late.ok(SYNC);
    for store in [&one, &other, &late] {
        assert!(!stored(store).contains("private sentence"));
        store.ok("verify").omits("still on disk");
    }
}

#[test]
fn a_strangers_branch_hides_but_erases_nothing() {
    let project = origin();
    let hash = project.record("write --task Work --notes 'the private sentence'");
    project.ok("sync --dir .handoff/shared");
    project.commit("Share");
    project.git("push -q");
    let stranger = clone(&project, "stranger");
    stranger.ok(&format!("redact {hash} --reason Spite"));
    stranger.commit("Redact");
    project.git("pull -q ../stranger main");
    project.ok("resume").omits("private sentence");
    project.ok("verify").prints("hidden but still on disk");
    project.ok(&format!(
        "redact {} --reason Mine",
        project.record("remember Something")
    ));
    assert!(
        project
            .read(".handoff/log/received.jsonl")
            .contains("Spite")
            && stored(&project).contains("private sentence")
    );
    project.ok("sync --dir .handoff/shared");
    assert!(
        !stored(&project).contains("private sentence")
            && !project.read(VIEW).contains("private sentence")
    );
}

#[test]
fn a_cloned_config_sends_nothing_until_a_sync_by_hand() {
    let project = origin();
    project
        .put(".handoff/config.toml", "[sync]\nauto = true\n")
        .commit("Configure");
    project.git("push -q");
    let other = clone(&project, "other");
    other.ok("write --task Private").says("sync.auto waits");
    assert_eq!(project.git("ls-remote origin refs/handoff/*"), "");
    [&project, &other]
        .iter()
        .for_each(|store| drop(store.ok("sync")));
    other
        .ok("write --feature private --update --next-steps Unasked")
        .quietly();
    project.ok("resume").prints("Unasked");
    other.git("remote set-url origin ../elsewhere.git");
    other
        .ok("write --feature private --update")
        .says("sync.auto waits");
}

#[cfg(unix)]
#[test]
fn a_remote_that_hangs_holds_up_no_write() {
    let project = origin();
    project
        .put(".handoff/config.toml", "sync.auto = true\n")
        .ok("sync");
    project.git("config remote.origin.uploadpack 'sleep 600; git-upload-pack'");
    project
        .ok("write --task Work")
        .says("did not answer in time");
}

#[test]
fn repair_refills_from_a_remote() {
    let (one, other) = pair();
    ["First", "Second", "Third"]
        .iter()
        .for_each(|text| drop(one.ok(&format!("remember {text}"))));
    [&one, &other].iter().for_each(|store| drop(store.ok(SYNC)));
    let before = one.json("replay")["memories"].take();
    one.put(
        &one.log_file(),
        one.read(&one.log_file()).replace("Second", "Secund"),
    );
    other.put(
        &other.log_file(),
        other.read(&other.log_file()).split_once('\n').unwrap().1,
    );
    for store in [&one, &other] {
        store.run("verify").exits(3);
        assert_eq!(store.json("repair")["refilled"], 1);
        store.ok("verify").omits("gap");
        assert_eq!(store.json("replay")["memories"], before);
    }
}

#[test]
fn a_worktree_that_cannot_reach_the_store_writes_beside_it() {
    let project = Project::with_git();
    project.ok("write --feature f --task Work --decisions Earlier");
    project.git("worktree add -q ../boxed -b boxed");
    let boxed = project.at("../boxed");
    // Unlike permissions, this stops root too.
    project.remove(".handoff/log/lock");
    std::fs::create_dir(project.path(".handoff/log/lock")).unwrap();
    boxed
        .ok("write --feature f --update --next-steps Boxed")
        .says("kept in the worktree");
    boxed.ok("resume").prints("Boxed").prints("Earlier");
    project.remove(".handoff/log/lock");
    project.ok("resume --feature f").prints("Boxed");
    assert!(
        boxed
            .files(".handoff/log")
            .keys()
            .all(|name| !name.ends_with(".jsonl"))
    );
    boxed.ok("verify").prints("2 intact events in 2 chains");
}

#[test]
fn a_checkpoint_catches_what_the_chains_alone_cannot() {
    let project = Project::new();
    let lines = |chain: u64, texts: &[&str]| -> String {
        let mut chain = Chain::new(chain);
        texts
            .iter()
            .map(|text| chain.line("memory.saved", "f", json!({"text": text})))
            .collect()
    };
    let (file, whole) = (".handoff/log/all.jsonl", lines(1, &["a", "b", "c"]));
    project
        .put(file, whole.clone() + &lines(2, &["x"]))
        .put("point", project.ok("checkpoint").out.replace('\n', "\r\n"));
    project
        .put(file, lines(1, &["a", "b", "c", "d"]) + &lines(2, &["x"]))
        .ok("verify --checkpoint point");
    let holed: String = whole.split_inclusive('\n').step_by(2).collect();
    for (first, fault) in [
        (lines(1, &["a", "b"]), "truncated"),
        (String::new(), "is gone"),
        (lines(1, &["A", "b", "c"]), "edited"),
        (holed, "lost events"),
    ] {
        project.put(file, first + &lines(2, &["x"])).ok("verify");
        project
            .run("verify --checkpoint point")
            .exits(3)
            .prints(fault);
    }
    project
        .run("verify --checkpoint point --allowed-signers signers")
        .exits(1)
        .says("not signed");
    project
        .pipe(
            "verify --checkpoint -",
            project
                .read("point")
                .rsplit_once("0000000000000002")
                .unwrap()
                .0,
        )
        .exits(1)
        .says("not a whole checkpoint");
}

#[test]
fn a_committed_view_does_not_bring_redacted_text_back() {
    let project = origin();
    let hash = project.record("write --task Work --notes 'the private sentence'");
    project.commit("With the view");
    project.git("push -q");
    let other = clone(&project, "other");
    other.ok("resume");
    [&format!("redact {hash} --reason Private"), "sync"]
        .iter()
        .for_each(|command| drop(project.ok(command)));
    [&other, &project]
        .iter()
        .for_each(|store| drop(store.ok("sync")));
    assert!(
        !stored(&project).contains("private sentence")
            && !stored(&other).contains("private sentence")
    );
}

#[test]
fn nothing_is_sent_twice_and_a_folder_that_is_gone_is_named() {
    let (one, _) = pair();
    ["remember First", SYNC, "repair"]
        .iter()
        .for_each(|command| drop(one.ok(command)));
    one.ok("status").omits("to send");
    ["remember Second", "repair"]
        .iter()
        .for_each(|command| drop(one.ok(command)));
    one.ok(SYNC).prints("sent 1");
    one.remove("../drive");
    one.run(SYNC).exits(1).says("no folder");
}

#[test]
fn a_later_sync_through_git_fetches_only_what_is_new() {
    let project = Project::with_git();
    [
        "init -q --bare -b main ../remote.git",
        "remote add origin ../remote.git",
        "clone -q ../remote.git ../other",
    ]
    .iter()
    .for_each(|command| drop(project.git(command)));
    let other = project
        .at("../other")
        .with_env("GIT_TRACE_PACKFILE", project.path("../pack").display());
    let notes: String = (0..600_u32)
        .map(|number| format!("{:.12} ", blake3::hash(&number.to_le_bytes()).to_hex()))
        .collect();
    let sizes = [format!("--notes '{notes}'"), String::new()].map(|flags| {
        project
            .put("../pack", "")
            .ok(&format!("write --task T {flags}"));
        project.ok("sync");
        other.ok("sync").prints("received 1 ");
        project.path("../pack").metadata().unwrap().len()
    });
    assert!(sizes[0] > 4000 && sizes[1] < 2000, "{sizes:?}");
}
