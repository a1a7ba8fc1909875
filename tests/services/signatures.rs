//! Signed checkpoints.

use crate::support::{Project, Run};

#[track_caller]
fn ssh_keygen(project: &Project, arguments: &str, stdin: &str) {
    let mut command = project.program("ssh-keygen");
    command.args(shlex::split(arguments).unwrap());
    Run::of(&mut command, stdin.as_bytes()).exits(0);
}

#[test]
fn ssh_keygen_accepts_our_signature_and_we_refuse_a_forged_one() {
    let project = Project::new();
    ssh_keygen(&project, "-q -t ed25519 -N '' -f key", "");
    ssh_keygen(&project, "-q -t ed25519 -N '' -f other", "");
    project.put("signers", format!("ci {}", project.read("key.pub")));
    project.ok("remember Something");

    project.ok("checkpoint --sign key --out point");
    let check = "-Y verify -f signers -I ci -n handoff-ledger -s point.sig";
    ssh_keygen(&project, check, &project.read("point"));
    project
        .ok("verify --checkpoint point --allowed-signers signers")
        .prints("signed by ci");

    let verify = "verify --checkpoint - --allowed-signers signers";
    let signed = project.ok("checkpoint --sign key").out;
    project.pipe(verify, &signed).exits(0);

    let backdated = signed.replace("time 2", "time 1");
    let by_a_stranger = project.ok("checkpoint --sign other").out;
    for forged in [backdated, by_a_stranger] {
        project
            .pipe(verify, forged)
            .exits(1)
            .says("no good signature");
    }
}

#[test]
fn a_passphrase_is_asked_for_at_the_terminal_of_a_desktop() {
    let project = Project::new();
    ssh_keygen(&project, "-q -t ed25519 -N open-sesame -f key", "");
    project.ok("remember Something");

    // `script` gives the command a terminal. What is typed before the prompt is thrown away.
    let session = "until grep -qs passphrase screen; do sleep 0.1; done; echo open-sesame";
    let line = format!(
        "timeout 20 sh -c '{session}' | script -qefc '{} checkpoint --sign key --out point' screen",
        env!("CARGO_BIN_EXE_handoff")
    );
    let mut shell = project.with_env("DISPLAY", ":99").program("sh");
    Run::of(shell.args(["-c", &line]), b"").exits(0);

    assert!(project.read("point.sig").contains("BEGIN SSH SIGNATURE"));
}
