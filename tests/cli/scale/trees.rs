//! Working trees with huge files, or with thousands that git does not track.

use std::fs::File;
use std::time::Duration;

use serde_json::json;

use super::bytes_read;
use crate::dispatch::{code, dispatch};
use crate::support::{Project, assert_contains, assert_lacks};
use crate::trails::host::Session;
use crate::trails::set_up;

const LISTINGS: &str = ".git/handoff/listings";
const MODULE: &str = "node_modules/some-package/module_7.js";

fn add_untracked_modules(project: &Project) {
    for number in 0..1500 {
        project.put(
            &format!("node_modules/some-package/module_{number}.js"),
            "1;\n",
        );
    }
}

#[test]
fn a_session_beside_a_huge_file_gets_its_brief_and_its_changes_are_seen() {
    let project = set_up();
    project.ok("write --task 'Export invoices'");
    // The file is a hole, and takes no room.
    File::create(project.path("data.bin"))
        .unwrap()
        .set_len(100 << 30)
        .unwrap();
    add_untracked_modules(&project);
    project.put("scratch/old.txt", "old");

    let mut session = Session::start(&project, "s1");
    assert_contains(&session.brief, "Export invoices");
    assert_lacks(&session.brief, "degraded");

    session
        .ask("Add a script")
        .shell("echo new > scratch/new.txt; echo more >> README.md");
    session.hit_limit();
    session.kill();

    let brief = project
        .ok("resume")
        .prints("scratch/new.txt")
        .prints("README.md");
    brief
        .omits("data.bin")
        .omits("node_modules")
        .omits("old.txt");
}

#[test]
fn a_project_in_a_subfolder_does_not_look_into_its_bulky_folders_either() {
    let repository = Project::with_git();
    repository
        .put("app/.handoff/config.toml", "")
        .commit("Add the app");
    let project = repository.at("app");
    project.ok("write --task 'Export invoices'");
    add_untracked_modules(&project);
    project.put("scratch/old.txt", "old");

    let _session = Session::start(&project, "s1");

    let records = project.text_below(".handoff/state/sessions");
    assert_contains(&records, "scratch/old.txt");
    assert!(!records.contains("module_"));
}

#[test]
fn a_dispatch_among_untracked_files_stays_small_and_sees_a_change_to_one() {
    let project = code();
    add_untracked_modules(&project);

    let id = dispatch(
        &project,
        "--must-read src/a.ts --must-not-touch node_modules/",
    );
    project.ok(&format!("dispatch claim {id}"));
    assert!(project.read(&project.log_file()).len() < 64_000);

    project.put(MODULE, "2;\n");
    let refusal = project
        .run(&format!("dispatch return {id} --files"))
        .exits(1);

    let said = refusal.out + &refusal.err;
    assert_contains(&said, MODULE);
    assert_lacks(&said, "module_8.js");
}

#[test]
fn a_return_whose_list_of_files_is_lost_is_refused() {
    let project = code();
    add_untracked_modules(&project);
    let id = dispatch(&project, "--must-read src/a.ts");
    project.ok(&format!("dispatch claim {id}"));

    project.remove(LISTINGS);

    let give_back = format!("dispatch return {id} --files");
    project.run(&give_back).exits(1).says("is lost from");
}

#[test]
fn a_feature_among_untracked_files_stays_small_and_its_gate_sees_a_change_to_one() {
    let project = Project::with_git();
    project.ok("workflow init");
    project.commit("Add the workflow");
    add_untracked_modules(&project);

    project.ok("feature new F --title Export");
    project.ok("feature start F");
    project.ok("stage start design");
    assert!(project.read(&project.log_file()).len() < 64_000);

    project.put("work/artifacts/F/architect.md", "A design\n");
    project.put(MODULE, "2;\n");
    let refusal = project.run("stage finish design").exits(1);

    let said = refusal.out + &refusal.err;
    assert_contains(&said, MODULE);
    assert_lacks(&said, "module_8.js");
}

#[test]
fn edits_in_a_large_untracked_folder_count_towards_a_handoff() {
    let project = set_up();
    add_untracked_modules(&project);

    let mut session = Session::start(&project, "s1");
    session.ask("Patch the package");
    for _ in 0..20 {
        session.edit(MODULE);
    }

    assert!(session.answer("Done.").is_some());
}

#[test]
fn a_purge_takes_its_own_lists_of_files_and_no_other_stores() {
    let project = code();
    add_untracked_modules(&project);
    dispatch(&project, "--must-read src/a.ts");
    let other = project.with_env("HANDOFF_DIR", project.path("../other").display());
    other.ok("remember 'A fact'");

    other.ok("uninstall --purge --yes");
    assert_eq!(project.files(LISTINGS).len(), 1);

    project.ok("uninstall --purge --yes");
    assert!(!project.path(LISTINGS).exists());
}

#[test]
fn a_feature_whose_list_of_files_is_lost_can_be_parked_and_begun_again() {
    let project = crate::night::pending();
    add_untracked_modules(&project);
    project.ok("feature start F");
    project.put("src/a.py", "a = 2\n").git("commit -qam Work");
    project.remove(LISTINGS);

    project
        .run("stage start build")
        .exits(1)
        .says("is lost from");
    project.ok("feature park F");

    project.ok("feature start F");
    project.ok("stage start build");
    assert!(project.path(MODULE).exists());
}

#[test]
fn a_brief_after_a_check_reads_no_installed_packages_and_says_so() {
    let project = set_up();
    project.ok("write --task 'Export invoices'");
    add_untracked_modules(&project);
    project.put(MODULE, "1;\n".repeat(2_000_000));
    project.ok("check -- true");

    assert!(bytes_read(&project, "resume") < 1_000_000);
    project
        .ok("resume")
        .prints("no file has changed since (not looked into: node_modules/)");
    let check = &project.json("resume")["checks"][0];
    assert_eq!(check["unexamined"], json!(["node_modules"]));

    project.append("README.md", "More\n");
    project.ok("resume").prints("README.md has changed since");
}

#[test]
fn a_check_beside_a_bulky_folder_is_stale_if_a_source_changed_while_it_ran() {
    let project = set_up();
    project.ok("write --task 'Export invoices'");
    add_untracked_modules(&project);

    project.ok("check -- sh -c 'echo More >> README.md'");

    assert_eq!(project.json("resume")["checks"][0]["stale"], true);
}

#[test]
fn a_return_is_not_taken_on_a_check_from_before_a_change_in_a_bulky_folder() {
    let project = code();
    add_untracked_modules(&project);
    let id = dispatch(&project, "--must-read src/a.ts --check true");
    project.ok(&format!("dispatch claim {id}"));
    project.ok("check -- true");

    project.put(MODULE, "2;\n");

    let give_back = format!("dispatch return {id} --files {MODULE}");
    project.run(&give_back).exits(1).says("handoff check");
}

#[test]
fn a_huge_file_is_read_once_until_it_changes() {
    const BYTES: usize = 80 << 20;
    let project = code();
    let file = File::create(project.path("data.bin")).unwrap();
    file.set_len(BYTES as u64).unwrap();
    // A file that has only just changed may change again within the same tick of its clock.
    std::thread::sleep(Duration::from_millis(2100));
    let id = dispatch(&project, "--must-read src/a.ts --must-not-touch data.bin");
    project.ok(&format!("dispatch claim {id}"));

    assert!(bytes_read(&project, "check -- true") < BYTES / 4);

    // Neither its size nor its time of modification shows this change.
    let modified = file.metadata().unwrap().modified().unwrap();
    std::io::Write::write_all(&mut &file, b"changed").unwrap();
    file.set_modified(modified).unwrap();
    let refusal = project.run(&format!("dispatch return {id} --files"));
    let refusal = refusal.exits(1);
    assert_contains(&(refusal.out + &refusal.err), "data.bin");
}

#[test]
fn packages_that_a_session_installed_are_not_among_its_changes() {
    let project = set_up();
    project.ok("write --task 'Export invoices'");

    let mut session = Session::start(&project, "s1");
    session.ask("Add a web app").shell(
        "mkdir -p node_modules/pad web/node_modules/pad env/lib/site-packages; \
         touch node_modules/pad/a.js web/node_modules/pad/b.js env/lib/site-packages/c.py; \
         touch web/main.js",
    );
    session.hit_limit();
    session.kill();

    let recovered = &project.json("resume")["recovered"];
    assert_eq!(recovered["paths"], json!(["web/main.js"]));
}

#[test]
fn a_worktree_that_a_session_made_inside_the_project_is_not_among_its_changes() {
    let project = set_up();
    project.ok("write --task 'Export invoices'");

    let mut session = Session::start(&project, "s1");
    session
        .ask("Try it on the side")
        .shell("git worktree add -q side; touch notes.txt");
    session.hit_limit();
    session.kill();

    let recovered = &project.json("resume")["recovered"];
    assert_eq!(recovered["paths"], json!(["notes.txt"]));
}

#[test]
fn a_return_after_an_install_is_short_and_names_the_real_work() {
    let project = code();
    let id = dispatch(&project, "--must-read src/a.ts");
    project.ok(&format!("dispatch claim {id}"));
    add_untracked_modules(&project);
    project.append("src/a.ts", "// More\n");

    let returned = project.ok(&format!("dispatch return {id} --files src/a.ts"));

    assert!(returned.out.len() < 8000, "{}", returned.out.len());
    returned
        .prints("1501 changed files\n  src/a.ts\n")
        .prints("and 1451 more: handoff show")
        .prints("Changed files: src/a.ts");
}

#[test]
fn a_verifier_must_not_touch_a_package_that_the_work_changed() {
    let project = code();
    let id = dispatch(&project, "--must-read src/a.ts");
    project.ok(&format!("dispatch claim {id}"));
    project.put(MODULE, "2;\n");

    let returned = project.json(&format!("dispatch return {id} --files"));
    let manifest = returned["verification_manifest"].to_string();
    let verifier = project
        .pipe("dispatch new --from - --json", manifest)
        .json();

    let verifier = verifier["id"].as_str().unwrap();
    project
        .run(&format!("dispatch allows {verifier} --write {MODULE}"))
        .exits(1);
}

#[test]
fn a_patch_to_an_installed_package_is_recovered() {
    let project = set_up();
    add_untracked_modules(&project);

    let mut session = Session::start(&project, "s1");
    session.ask("Patch the package").edit(MODULE).hit_limit();
    session.kill();

    let recovered = &project.json("resume")["recovered"];
    assert_eq!(recovered["paths"], json!([MODULE]));
}

#[test]
fn changes_that_were_too_many_to_note_are_not_given_an_exact_count() {
    let project = set_up();
    project.put(".handoff/config.toml", "hooks.trails = false");
    let mut session = Session::start(&project, "s1");
    session.shell("mkdir data; cd data; seq 400 | xargs touch");
    session.close();

    project.remove("data/1");

    project.ok("status").prints("and at least 194 more");
}

#[test]
fn a_brief_does_not_miscount_the_files_that_a_check_wrote() {
    let project = set_up();
    project.ok("check -- sh -c 'mkdir out; cd out; seq 100 | xargs touch'");
    project.ok("write --task 'Export invoices'");

    project.ok("resume").prints("and at least 15 more)");
}

#[test]
fn a_huge_new_file_does_not_hide_that_a_check_is_stale() {
    let project = set_up();
    project.ok("write --task 'Export invoices'");
    project.ok("check -- true");

    let huge = File::create(project.path("disk.img")).unwrap();
    huge.set_len(100 << 30).unwrap();
    project.append("README.md", "More\n");

    project
        .ok("resume")
        .prints("README.md, disk.img have changed since");
}

#[test]
fn a_large_file_that_was_only_touched_leaves_a_check_standing() {
    let project = set_up();
    project.ok("write --task 'Export invoices'");
    project.put("data.bin", vec![0; 20 << 20]);
    project.ok("check -- true");

    project.git("stash -uq");
    project.git("stash pop -q");
    project.ok("resume").prints("no file has changed since");

    project.put("data.bin", vec![1; 20 << 20]);
    project.ok("resume").prints("data.bin has changed since");
}
