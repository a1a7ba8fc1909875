//! Syncing through real git and through folders.

use serde_json::json;

use crate::support::forge::Chain;
use crate::support::{Project, VIEW, assert_contains, assert_lacks};

/// A repository that is pushed to a bare remote.
fn origin() -> Project {
    let project = Project::with_git();
    project.add_origin();
    project.git("push -q -u origin main");
    project
}

fn clone(project: &Project, name: &str) -> Project {
    project.git(&format!("clone -q ../remote.git ../{name}"));
    project.at(&format!("../{name}"))
}

/// Two stores side by side, which [`SYNC`] takes to the same folder.
fn pair() -> (Project, Project) {
    let other = Project::new();
    let one = other.at("../other");
    (one, other)
}

const SYNC: &str = "sync --dir ../drive";

/// All the text that the store and the handoff's view hold.
fn stored(project: &Project) -> String {
    [".handoff/log", ".handoff/cache", ".claude"]
        .map(|folder| project.text_below(folder))
        .concat()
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
    assert_eq!(other.git("status --porcelain"), "");
    assert_eq!(other.git("branch -a").lines().count(), 3);

    for round in 0..3 {
        project.ok(&format!("remember {round}"));
        project.ok("status").prints("origin: 1 event to send");
        project.ok("sync --push").prints("sent 1").quietly();
    }
    let refs = project.git("ls-remote origin refs/handoff/*");
    assert_eq!(refs.lines().count(), 1);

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
                    // The last round only collects what the others sent in the one before.
                    if round < 2 {
                        clone.ok("write --feature shared --task Work");
                    }
                    clone.ok("sync");
                });
            }
        });
    }

    assert_eq!(clones[0].events().len(), 16);
    let expected = clones[0].ok("replay").out;
    for clone in &clones {
        assert_eq!(clone.ok("replay").out, expected);
    }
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
    let future = json!({"task": "T", "status": "in_progress", "next_steps": ["Future"]});
    one.put(&ahead.file(), ahead.line("handoff.written", "f", future));
    other.ok("write --feature f --task T --next-steps Present");

    one.ok(SYNC);
    other.ok(SYNC);
    let resumed = other.json("resume --feature f");
    assert_eq!(resumed["next_steps"], json!(["Future"]));
    assert_eq!(resumed["diverged"][0]["next_steps"], json!(["Present"]));

    other
        .ok("write --feature f --next-steps Agreed")
        .says("Present");
    other.ok(SYNC);
    one.ok(SYNC);
    let resumed = one.json("resume");
    assert_eq!(resumed["next_steps"], json!(["Agreed"]));
    assert_eq!(resumed["diverged"], json!([]));
}

#[test]
fn rules_that_clash_show_in_status() {
    let (one, other) = pair();
    one.ok("feature new F-1 --title One");
    other.ok("feature new F-1 --title Another");

    one.ok(SYNC);
    other.ok(SYNC);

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
    let huge = std::fs::File::create(drive.path("huge.jsonl")).unwrap();
    huge.set_len(40 << 20).unwrap();
    drop(huge);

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
    let mut backup = project.files(".handoff/log");
    backup.extend(project.files(".handoff/cache"));
    project.ok("remember Lost");
    project.ok("sync");

    project.put_all(&backup);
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
    one.ok(SYNC);
    other.ok(SYNC);
    other.ok("render");

    one.ok(&format!("redact {hash} --reason Private"));
    other.ok("sync --dir ../second");
    one.ok("sync --dir ../second");
    one.ok(SYNC);
    other.ok(SYNC).prints("erased the text of 1");

    let late = one.at("../late");
    late.ok(SYNC);

    for store in [&one, &other, &late] {
        assert_lacks(&stored(store), "private sentence");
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

    // A redaction of our own does not carry out the stranger's. Only a sync by hand does.
    let own = project.record("remember Something");
    project.ok(&format!("redact {own} --reason Mine"));
    assert_contains(&project.read(".handoff/log/received.jsonl"), "Spite");
    assert_contains(&stored(&project), "private sentence");

    project.ok("sync --dir .handoff/shared");
    assert_lacks(&stored(&project), "private sentence");
    assert_lacks(&project.read(VIEW), "private sentence");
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

    project.ok("sync");
    other.ok("sync");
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
    for text in ["First", "Second", "Third"] {
        one.ok(&format!("remember {text}"));
    }
    one.ok(SYNC);
    other.ok(SYNC);
    let before = one.json("replay")["memories"].take();

    // One store has a line altered, and the other loses its first.
    one.edit(&one.log_file(), "Second", "Secund");
    let log = other.read(&other.log_file());
    let (_, rest) = log.split_once('\n').unwrap();
    other.put(&other.log_file(), rest);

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

    // A folder in the lock file's place keeps even root from writing, as permissions would not.
    project.remove(".handoff/log/lock");
    std::fs::create_dir(project.path(".handoff/log/lock")).unwrap();
    boxed
        .ok("write --feature f --update --next-steps Boxed")
        .says("kept in the worktree");
    boxed.ok("resume").prints("Boxed").prints("Earlier");

    project.remove(".handoff/log/lock");
    project.ok("resume --feature f").prints("Boxed");
    for name in boxed.files(".handoff/log").keys() {
        assert!(!name.ends_with(".jsonl"), "{name}");
    }
    boxed.ok("verify").prints("2 intact events in 2 chains");
}

/// The lines of a chain that remembers these texts.
fn memories(chain: u64, texts: &[&str]) -> String {
    let bodies = texts.iter().map(|text| json!({"text": text}));
    Chain::new(chain).lines("memory.saved", "f", bodies)
}

#[test]
fn a_checkpoint_catches_what_the_chains_alone_cannot() {
    let project = Project::new();
    let put_first_chain = |lines: &str| {
        let log = lines.to_owned() + &memories(2, &["x"]);
        project.put(".handoff/log/all.jsonl", log);
    };
    let whole = memories(1, &["a", "b", "c"]);
    put_first_chain(&whole);
    let checkpoint = project.ok("checkpoint").out.replace('\n', "\r\n");
    project.put("point", &checkpoint);

    put_first_chain(&memories(1, &["a", "b", "c", "d"]));
    project.ok("verify --checkpoint point");

    let without_middle: String = whole.split_inclusive('\n').step_by(2).collect();
    for (lines, fault) in [
        (memories(1, &["a", "b"]), "truncated"),
        (String::new(), "is gone"),
        (memories(1, &["A", "b", "c"]), "edited"),
        (without_middle, "lost events"),
    ] {
        put_first_chain(&lines);
        project.ok("verify");
        project
            .run("verify --checkpoint point")
            .exits(3)
            .prints(fault);
    }

    project
        .run("verify --checkpoint point --allowed-signers signers")
        .exits(1)
        .says("not signed");

    let (cut, _) = checkpoint.rsplit_once("0000000000000002").unwrap();
    project
        .pipe("verify --checkpoint -", cut)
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

    project.ok(&format!("redact {hash} --reason Private"));
    project.ok("sync");
    other.ok("sync");
    project.ok("sync");

    assert_lacks(&stored(&project), "private sentence");
    assert_lacks(&stored(&other), "private sentence");
}

#[test]
fn nothing_is_sent_twice_and_a_folder_that_is_gone_is_named() {
    let project = Project::new();
    project.ok("remember First");
    project.ok(SYNC);
    project.ok("repair");
    project.ok("status").omits("to send");

    project.ok("remember Second");
    project.ok("repair");
    project.ok(SYNC).prints("sent 1");

    project.remove("../drive");
    project.run(SYNC).exits(1).says("no folder");
}

#[test]
fn a_later_sync_through_git_fetches_only_what_is_new() {
    let project = Project::with_git();
    project.add_origin();
    let pack = project.path("../pack");
    let other = clone(&project, "other").with_env("GIT_TRACE_PACKFILE", pack.display());
    let bytes_fetched_after = |write: &str| {
        project.put("../pack", "");
        project.ok(write);
        project.ok("sync");
        other.ok("sync").prints("received 1 ");
        pack.metadata().unwrap().len()
    };

    // Git cannot compress hashes, so fetching these again would show.
    let notes: String = (0..600_u32)
        .map(|number| format!("{:.12} ", blake3::hash(&number.to_le_bytes()).to_hex()))
        .collect();
    let first = bytes_fetched_after(&format!("write --task T --notes '{notes}'"));
    let second = bytes_fetched_after("write --task T");

    assert!(first > 4000, "{first}");
    assert!(second < 2000, "{second}");
}

#[test]
fn the_shared_folder_can_be_turned_on_before_the_first_event() {
    let project = Project::with_git();

    project.ok("sync --dir .handoff/shared");
    project.ok("write --task Export");

    assert_contains(&project.text_below(".handoff/shared"), "Export");
}
