//! The public methods that say what has happened, and how things stand.

mod follow;
mod history;
mod queries;
mod report;
mod status;
mod views;
