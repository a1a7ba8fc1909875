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
