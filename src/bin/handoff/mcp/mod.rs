//! `handoff mcp`: a server on stdio.
//!
//! [`server`] speaks the protocol, and hands each call to one of the [`tools`]. A tool is a struct
//! of its arguments, from which its [`schema`] is derived and into which its [`arguments`] are
//! read.

mod arguments;
mod context;
mod flags;
mod queue;
mod schema;
mod server;
mod shapes;
mod stdio;
mod tool;
mod tools;

pub use context::{Caller, Settings};
pub use server::serve_stdio;
