//! `handoff hook HOST`: a payload on stdin, the host's own kind of answer on stdout, and always exit 0.
//!
//! Any other exit code means "block" to some host, and on Stop that is a loop.

mod answer;
mod patch;
mod payload;

use std::io::{Read, Write};
use std::path::PathBuf;
use std::sync::{Arc, OnceLock, mpsc};
use std::time::Duration;

use handoff_ledger::{HookReply, Moment, Options};

use crate::fault_log::FaultLog;
use crate::host::Host;
use payload::Payload;

const PAYLOAD_BYTES: u64 = 64 << 20;
const LOCK_WAIT: Duration = Duration::from_secs(2);
/// Within the timeouts that `setup` writes.
const PATIENCE: Duration = Duration::from_secs(5);
const DEGRADED: &str = "The handoff ledger is degraded: it did not answer in time, most likely because its cache is being rebuilt. Run `handoff resume` for the brief.";

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// `arguments` are all of the command line's. Flags that we do not know are passed over.
pub fn run(arguments: &[String]) {
    if variable("HANDOFF_DISABLE").is_some_and(|value| value != "0") {
        return;
    }
    let value_of = |flag: &str| {
        let joined = || {
            arguments
                .iter()
                .find_map(|word| Some(word.strip_prefix(flag)?.trim_start_matches('=').to_owned()))
        };
        arguments
            .windows(2)
            .find(|pair| pair[0] == flag)
            .map(|pair| pair[1].clone())
            .or_else(joined)
            .filter(|value| !value.is_empty())
    };
    let (dir, session) = (value_of("-C").map(PathBuf::from), value_of("--session-id"));
    let (host, log) = (
        arguments.iter().find_map(|word| Host::named(word)),
        Arc::new(FaultLog::new(dir.clone())),
    );
    let panic_log = log.clone();
    std::panic::set_hook(Box::new(move |panic| panic_log.add(&panic.to_string())));

    // The watcher ends the process if the work takes too long. The ledger is made to survive that.
    let (done, waiting) = mpsc::channel::<()>();
    let late_answer = Arc::new(OnceLock::<String>::new());
    let (late_log, late) = (log.clone(), late_answer.clone());
    let _ = std::thread::Builder::new()
        .stack_size(256 << 10)
        .spawn(move || {
            if waiting.recv_timeout(PATIENCE) == Err(mpsc::RecvTimeoutError::Timeout) {
                let mut stdout = std::io::stdout().lock();
                let _ = late.get().map(|answer| {
                    stdout
                        .write_all(answer.as_bytes())
                        .and_then(|()| stdout.flush())
                });
                late_log.add("degraded: no answer within 5 s");
                std::process::exit(0);
            }
        });
    let answered = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
        let mut payload = read_payload(
            host.ok_or("the host is not one of claude, codex, gemini, opencode, pi and cursor")?,
        )?;
        let Some(moment) = payload.moment.take() else {
            return Ok(String::new());
        };
        let cwd = dir
            .or(payload.cwd.clone().filter(|cwd| cwd.is_dir()))
            .unwrap_or_else(|| ".".into());
        log.move_to(&cwd);
        let is_telling = matches!(
            moment,
            Moment::Start | Moment::Compacted | Moment::BeforeTool(_)
        );
        let _ = is_telling.then(|| {
            late_answer.set(answer::answer(
                &payload,
                &HookReply::Context(DEGRADED.to_owned()),
            ))
        });
        let mut options = Options::new().observer(log.clone()).lock_wait(LOCK_WAIT);
        options = payload
            .session
            .clone()
            .or(session)
            .or_else(|| variable("HANDOFF_SESSION"))
            .into_iter()
            .fold(options, Options::session);
        options = payload
            .agent
            .role
            .clone()
            .or_else(|| variable("HANDOFF_ACTOR"))
            .into_iter()
            .fold(options, Options::actor);
        options = std::env::var_os("HANDOFF_DIR")
            .filter(|dir| !dir.is_empty())
            .into_iter()
            .fold(options, Options::store_dir);
        (payload.agent.feature, payload.agent.stage) =
            (variable("HANDOFF_FEATURE"), variable("HANDOFF_STAGE"));
        let ledger = options.open(cwd).map_err(|error| error.to_string())?;
        // Cursor also runs Claude Code's hooks, and must not get every answer twice.
        if host != Some(payload.host) && crate::setup::is_wired(ledger.root(), payload.host) {
            return Ok(String::new());
        }
        let reply = ledger
            .on_hook(&moment, &payload.agent)
            .map_err(|error| format!("{}: {error}", payload.event))?;
        Ok::<_, String>(answer::answer(&payload, &reply))
    }));
    let mut stdout = std::io::stdout().lock();
    drop(done);
    match answered {
        Ok(Ok(answer)) => {
            _ = stdout
                .write_all(answer.as_bytes())
                .and_then(|()| stdout.flush())
        }
        Ok(Err(fault)) => log.add(&fault),
        Err(_) => {}
    }
}

fn read_payload(host: Host) -> Result<Payload, String> {
    let mut bytes = Vec::with_capacity(4096);
    std::io::stdin()
        .take(PAYLOAD_BYTES + 1)
        .read_to_end(&mut bytes)
        .map_err(|error| format!("cannot read the payload: {error}"))?;
    if bytes.len() as u64 > PAYLOAD_BYTES {
        return Err("the payload is over the limit of 64 MiB".to_owned());
    }
    Payload::parse(
        host,
        String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}'),
    )
    .map_err(|error| format!("the payload is not the host's JSON: {error}"))
}
