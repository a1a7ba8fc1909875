//! SSH signatures through the user's own `ssh-keygen`, as git does it: agents and hardware keys
//! work too.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, Output, Stdio};

use super::process;
use super::special_files::refuse_special;
use crate::disk;
use crate::error::{Error, ErrorKind, IoContext, Result};
use crate::event::{Hash, random_bytes};
use crate::text::excerpt;

/// Keeps a signature made for another purpose from passing as one of ours.
const NAMESPACE: &str = "handoff-ledger";
/// How much of a complaint an error quotes.
const COMPLAINT_CHARS: usize = 300;

/// How a run of `ssh-keygen` ended.
enum Outcome {
    Printed(String),
    Complained(String),
}

/// `ssh-keygen` for one of its actions on signatures. `file` holds the key or the allowed signers.
fn keygen(action: &str, file: &Path) -> Command {
    let mut command = Command::new("ssh-keygen");
    command
        .args(["-Y", action, "-n", NAMESPACE, "-f"])
        .arg(file);
    command
}

fn run(keygen: &mut Command, stdin: &str) -> Result<Outcome> {
    outcome_of(process::output(keygen, stdin.as_bytes(), None))
}

fn outcome_of(output: io::Result<Output>) -> Result<Outcome> {
    let output = output.map_err(|error| {
        Error::new(
            ErrorKind::Io,
            format!("cannot run ssh-keygen: {error}"),
            "install OpenSSH 8.2 or later",
        )
    })?;

    if output.status.success() {
        let printed = String::from_utf8_lossy(&output.stdout);
        Ok(Outcome::Printed(printed.into_owned()))
    } else {
        let complaint = String::from_utf8_lossy(&output.stderr);
        Ok(Outcome::Complained(excerpt(&complaint, COMPLAINT_CHARS)))
    }
}

/// The text's signature by this key.
pub fn sign(key: &Path, text: &str) -> Result<String> {
    refuse_special(key)?;

    // With anything but the terminal on its standard input, `ssh-keygen` may not ask there for a
    // passphrase. So the text goes in a file, and the signature comes in one beside it.
    let folder = tempfile::tempdir().doing("create a folder in", &std::env::temp_dir())?;
    let text_file = folder.path().join("checkpoint");
    let signature_file = text_file.with_extension("sig");
    write_new(&text_file, text).doing("write", &text_file)?;

    let mut command = keygen("sign", key);
    command.arg("-q").arg(&text_file).stdin(Stdio::inherit());
    match outcome_of(command.output())? {
        Outcome::Printed(_) => fs::read_to_string(&signature_file).doing("read", &signature_file),
        Outcome::Complained(complaint) => Err(Error::refused(
            format!("cannot sign with {}: {complaint}", key.display()),
            "give a private SSH key, or a public one that your agent holds",
        )),
    }
}

/// Who among the allowed signers signed the text.
pub fn signer(allowed: &Path, text: &str, signature: &str) -> Result<String> {
    disk::open_regular(allowed).doing("open", allowed)?;

    // `ssh-keygen` takes the text on its standard input, so the signature must be in a file.
    let name = Hash(random_bytes(format_args!("signature file"))?);
    let signature_file = std::env::temp_dir().join(format!("handoff-{name:.16}.sig"));
    write_new(&signature_file, signature).doing("write", &signature_file)?;

    let signer = find_signer(allowed, text, &signature_file);
    let _ = fs::remove_file(&signature_file);
    signer
}

fn write_new(path: &Path, text: &str) -> io::Result<()> {
    File::create_new(path)?.write_all(text.as_bytes())
}

fn find_signer(allowed: &Path, text: &str, signature_file: &Path) -> Result<String> {
    let mut find = keygen("find-principals", allowed);
    find.arg("-s").arg(signature_file);
    let candidates = match run(&mut find, "")? {
        Outcome::Printed(candidates) => candidates,
        Outcome::Complained(complaint) => return Err(no_good_signature(allowed, &complaint)),
    };

    let mut last_complaint = String::new();
    for candidate in candidates.lines() {
        let mut verify = keygen("verify", allowed);
        verify.arg("-s").arg(signature_file).args(["-I", candidate]);
        match run(&mut verify, text)? {
            Outcome::Printed(_) => return Ok(candidate.to_owned()),
            Outcome::Complained(complaint) => last_complaint = complaint,
        }
    }
    Err(no_good_signature(allowed, &last_complaint))
}

fn no_good_signature(allowed: &Path, complaint: &str) -> Error {
    Error::refused(
        format!(
            "the checkpoint has no good signature by anyone in {}: {complaint}",
            allowed.display()
        ),
        "do not rely on it; get it again from whoever signed it",
    )
}
