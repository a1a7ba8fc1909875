//! What the ledger does at each moment of an agent's session, whatever the host.

mod commands;
mod counters;
mod dispatcher;
mod guard;
mod moment;
mod start;
mod stop;
mod tools;

pub use moment::{HookAgent, HookReply, Moment, ToolCall};
