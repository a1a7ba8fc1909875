//! What the ledger does at each moment of an agent's session, whatever the host.

mod clearing;
mod commands;
mod counters;
mod dispatcher;
mod guard;
mod injected;
mod loose;
mod moment;
mod start;
mod stop;
mod subagent;
mod tools;

pub use moment::{HookAgent, HookReply, Moment, ToolCall};
