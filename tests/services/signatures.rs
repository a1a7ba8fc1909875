//! Signed checkpoints.

use crate::support::{Project, Run};

#[test]
fn ssh_keygen_accepts_our_signature_and_we_refuse_a_forged_one() {
    let project = Project::new();
    let keygen = |arguments: &str, stdin: &str| {
        Run::of(
            project
                .program("ssh-keygen")
                .args(shlex::split(arguments).unwrap()),
            stdin.as_bytes(),
        )
    };
    ["key", "other"]
        .iter()
        .for_each(|name| drop(keygen(&format!("-q -t ed25519 -N '' -f {name}"), "").exits(0)));
    project
        .put("signers", format!("ci {}", project.read("key.pub")))
        .ok("remember Something");
    project.ok("checkpoint --sign key --out point");
    keygen(
        "-Y verify -f signers -I ci -n handoff-ledger -s point.sig",
        &project.read("point"),
    )
    .exits(0);
    project
        .ok("verify --checkpoint point --allowed-signers signers")
        .prints("signed by ci");
    let (verify, signed) = (
        "verify --checkpoint - --allowed-signers signers",
        project.ok("checkpoint --sign key").out,
    );
    project.pipe(verify, &signed).exits(0);
    project
        .pipe(verify, signed.replace("time 2", "time 1"))
        .exits(1)
        .says("no good signature");
    project
        .pipe(verify, project.ok("checkpoint --sign other").out)
        .exits(1)
        .says("no good signature");
}
