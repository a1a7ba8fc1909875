//! SSH signatures through the user's own `ssh-keygen`, as git does it: agents and hardware keys work too.

use std::io::Write;
use std::path::Path;
use std::process::Command;

use super::process;
use crate::error::{Error, ErrorKind, IoContext, Result};
use crate::event::{Hash, random_bytes};

const NAMESPACE: &str = "handoff-ledger";

/// What it prints, or else its complaint.
fn keygen(
    action: &str,
    file: &Path,
    arguments: &[&std::ffi::OsStr],
    stdin: &str,
) -> Result<Result<String, String>> {
    let mut command = Command::new("ssh-keygen");
    let output = process::output(
        command
            .args(["-Y", action, "-n", NAMESPACE, "-f"])
            .arg(file)
            .args(arguments),
        stdin.as_bytes(),
        None,
    );
    let output = output.map_err(|error| {
        Error::new(
            ErrorKind::Io,
            format!("cannot run ssh-keygen: {error}"),
            "install OpenSSH 8.2 or later",
        )
    })?;
    let [out, err] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    Ok(if output.status.success() {
        Ok(out)
    } else {
        Err(crate::text::excerpt(&err, 300))
    })
}

pub fn sign(key: &Path, text: &str) -> Result<String> {
    keygen("sign", key, &[], text)?.map_err(|why| {
        Error::refused(
            format!("cannot sign with {}: {why}", key.display()),
            "give a private SSH key, or a public one that your agent holds",
        )
    })
}

/// Who among the allowed signers signed the text.
pub fn signer(allowed: &Path, text: &str, signature: &str) -> Result<String> {
    std::fs::File::open(allowed).doing("open", allowed)?;
    let path = std::env::temp_dir().join(format!(
        "handoff-{:.16}.sig",
        Hash(random_bytes(format_args!("signature file"))?)
    ));
    std::fs::File::create_new(&path)
        .and_then(|mut file| file.write_all(signature.as_bytes()))
        .doing("write", &path)?;
    let check = || {
        let signers = keygen(
            "find-principals",
            allowed,
            &["-s".as_ref(), path.as_os_str()],
            "",
        )?;
        let mut why = signers.clone().err().unwrap_or_default();
        for signer in signers.unwrap_or_default().lines() {
            match keygen(
                "verify",
                allowed,
                &[
                    "-s".as_ref(),
                    path.as_os_str(),
                    "-I".as_ref(),
                    signer.as_ref(),
                ],
                text,
            )? {
                Ok(_) => return Ok(signer.to_owned()),
                Err(complaint) => why = complaint,
            }
        }
        Err(Error::refused(
            format!(
                "the checkpoint has no good signature by anyone in {}: {why}",
                allowed.display()
            ),
            "do not rely on it; get it again from whoever signed it",
        ))
    };
    let signer = check();
    let _ = std::fs::remove_file(&path);
    signer
}
