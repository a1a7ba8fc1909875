//! `handoff hook HOST`: a payload on stdin, the host's own kind of answer on stdout, and always
//! exit 0.
//!
//! Any other exit code means "block" to some host, and at the end of a turn that is a loop.

mod answer;
mod arguments;
mod patch;
mod payload;
mod watchdog;

use std::io::{self, Read, Write};
use std::panic::{self, AssertUnwindSafe};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use handoff_ledger::{HookAgent, HookReply, Ledger, Moment, Options};

use crate::environment::variable;
use crate::fault_log::FaultLog;
use crate::host::Host;
use crate::setup;
use answer::{answer, no_objection};
pub use arguments::Arguments;
use payload::Payload;
use watchdog::{Late, Watchdog};

const MAX_PAYLOAD_BYTES: u64 = 64 << 20;
const LOCK_WAIT: Duration = Duration::from_secs(2);

/// Answers the host. Whatever goes wrong, a panic included, only goes to the fault log.
pub fn run(arguments: &Arguments) {
    let unanswered = no_objection(arguments.host);
    if variable("HANDOFF_DISABLE").is_some_and(|value| value != "0") {
        let _ = io::stdout().write_all(unanswered.as_bytes());
        return;
    }

    let log = Arc::new(FaultLog::new(arguments.dir.clone()));
    let panic_log = log.clone();
    panic::set_hook(Box::new(move |panic| panic_log.add(&panic.to_string())));

    let watchdog = Watchdog::start(log.clone());
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| respond(arguments, &log, &watchdog)));

    match outcome {
        Ok(Ok(answer)) => watchdog.finish(&answer),
        Ok(Err(fault)) => {
            log.add(&fault);
            watchdog.finish(unanswered);
        }
        // The panic hook has logged it.
        Err(_) => watchdog.finish(unanswered),
    }
}

/// The answer to print, which may be empty, or the fault to log.
fn respond(
    arguments: &Arguments,
    log: &Arc<FaultLog>,
    watchdog: &Watchdog,
) -> Result<String, String> {
    let Some(host) = arguments.host else {
        return Err(
            "the host is not one of claude, codex, gemini, opencode, pi, cursor and copilot".into(),
        );
    };

    let message = read_stdin()?;
    let payload = Payload::parse(host, &message)
        .map_err(|error| format!("the payload is not the host's JSON: {error}"))?;
    let Some(moment) = payload.moment.clone() else {
        return Ok(no_objection(Some(payload.host)).to_owned());
    };

    let dir = working_dir(arguments, &payload);
    log.move_to(&dir);
    let cause = "it was waiting for git or the disk".to_owned();
    watchdog.at_least_say(late_reply(&payload, cause, None));

    let options = ledger_options(arguments, &payload).observer(log.clone());
    let ledger = options.open(dir).map_err(|error| error.to_string())?;

    // Cursor and Copilot also run Claude Code's hooks, and must not get every answer twice.
    if payload.host != host && setup::is_wired_anywhere(ledger.root(), payload.host) {
        return Ok(answer(&payload, &HookReply::Silence, None));
    }

    let mut agent = payload.agent.clone();
    agent.feature = variable("HANDOFF_FEATURE");
    agent.stage = variable("HANDOFF_STAGE");
    agent.is_headless |= payload.host == Host::Claude && is_claude_unattended();
    agent.wiring = arguments.wiring;
    agent.message = message;

    let call = Arc::new(Call {
        ledger,
        payload,
        moment,
        agent,
    });
    let late_call = call.clone();
    watchdog.when_late(move || late_call.late_reply());
    call.reply(log)
}

/// One call of a hook, which the watchdog may have to answer while the work still goes on.
struct Call {
    ledger: Ledger,
    payload: Payload,
    moment: Moment,
    agent: HookAgent,
}

impl Call {
    fn late_reply(&self) -> Late {
        let late = self.ledger.late_answer(&self.moment, &self.agent);
        late_reply(&self.payload, late.cause, late.brief)
    }

    fn reply(&self, log: &FaultLog) -> Result<String, String> {
        let Self {
            ledger,
            payload,
            moment,
            agent,
        } = self;

        let has_started = ledger
            .start_at_first_change(moment, agent)
            .map_err(|error| error.to_string())?;
        if has_started && let Err(fault) = setup::hide_views_from_git(ledger) {
            log.add(&fault);
        }

        let reply = ledger
            .on_hook(moment, agent)
            .map_err(|error| format!("{}: {error}", payload.event))?;
        let new_input = payload.input_with_its_caller(ledger.root());
        Ok(answer(payload, &reply, new_input))
    }
}

/// What to print and to log for a hook whose time is up.
fn late_reply(payload: &Payload, cause: String, brief: Option<String>) -> Late {
    let mut warning =
        format!("The handoff ledger is degraded: it did not answer in time, as {cause}. ");
    match brief {
        Some(brief) => {
            warning += &format!("Run `handoff resume` for a brief that is checked.\n{brief}");
        }
        None => warning += "Run `handoff resume` for the brief.",
    }

    let reply = match &payload.moment {
        Some(moment) if can_tell_agent(moment) => HookReply::Context(warning),
        _ => HookReply::Silence,
    };
    Late {
        answer: answer(payload, &reply, None),
        cause,
    }
}

/// Whether Claude Code runs with no person, as under `claude -p` or in a program that uses its SDK.
fn is_claude_unattended() -> bool {
    variable("CLAUDE_CODE_SESSION_ATTENDED").is_some_and(|value| value == "0")
        || variable("CLAUDE_CODE_ENTRYPOINT").is_some_and(|name| name.starts_with("sdk"))
}

fn read_stdin() -> Result<String, String> {
    // Most payloads fit, and are then read in one call.
    let mut bytes = Vec::with_capacity(4096);
    io::stdin()
        .take(MAX_PAYLOAD_BYTES + 1)
        .read_to_end(&mut bytes)
        .map_err(|error| format!("cannot read the payload: {error}"))?;

    if bytes.len() as u64 > MAX_PAYLOAD_BYTES {
        return Err("the payload is over the limit of 64 MiB".to_owned());
    }
    Ok(String::from_utf8(bytes)
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()))
}

fn working_dir(arguments: &Arguments, payload: &Payload) -> PathBuf {
    match (&arguments.dir, &payload.cwd) {
        (Some(dir), _) => dir.clone(),
        (None, Some(cwd)) if cwd.is_dir() => cwd.clone(),
        (None, _) => PathBuf::from("."),
    }
}

/// Whether the agent can be told something at this moment without costing it a turn.
fn can_tell_agent(moment: &Moment) -> bool {
    matches!(
        moment,
        Moment::Start
            | Moment::Resumed
            | Moment::Cleared
            | Moment::Compacted
            | Moment::BeforeTool(_)
    )
}

fn ledger_options(arguments: &Arguments, payload: &Payload) -> Options {
    let mut options = Options::new()
        .lock_wait(LOCK_WAIT)
        .host(payload.host.name());

    let named_session = payload.session.clone().or(arguments.session.clone());
    if let Some(session) = named_session.or_else(|| variable("HANDOFF_SESSION")) {
        options = options.session(session);
    }

    if let Some(dir) = payload.host.folder_of_its_session() {
        options = options.session_dir(dir);
    }

    let role = payload.agent.role.clone();
    if let Some(actor) = role.or_else(|| variable("HANDOFF_ACTOR")) {
        options = options.actor(actor);
    }

    if let Some(dir) = std::env::var_os("HANDOFF_DIR")
        && !dir.is_empty()
    {
        options = options.store_dir(dir);
    }
    options
}
