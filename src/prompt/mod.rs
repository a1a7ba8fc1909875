//! The texts that agents are told: the brief, and the prompts of roles, stages and dispatches.

pub mod background;
pub mod brief;
pub mod delegation;
pub mod dispatch;
pub mod no_handoff;
pub mod role;
pub mod rules;
mod sections;
pub mod shared_trail;
pub mod stage;
