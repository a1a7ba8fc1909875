//! What the ledger does at each moment of an agent's session, whatever the host.

mod asking;
mod clearing;
mod counters;
mod dispatcher;
mod guard;
mod host_files;
mod hurry;
mod injected;
mod loose;
mod moment;
mod overlaps;
mod start;
mod stop;
mod subagent;
mod tools;
mod watching;
mod whereabouts;
mod wirings;

pub use hurry::LateAnswer;
pub use moment::{HookAgent, HookReply, Moment, ToolCall, ToolResult, Wiring};
