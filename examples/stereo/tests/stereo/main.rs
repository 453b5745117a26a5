//! The matcher against plain loops and known truths, and the commands as a user runs them.

mod command;
mod matcher;
mod plain;
