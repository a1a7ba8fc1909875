//! Each rule of tickets and gates: given events, when a command, then events or an error.

mod audit;
mod backlog;
mod close;
mod finish;
mod gates;
mod runner;
mod scene;
mod start;
