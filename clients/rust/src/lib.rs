#![doc = include_str!("../README.md")]

mod client;
mod connection;
mod error;
mod inbox;
#[rustfmt::skip]
mod methods;
mod open;
#[rustfmt::skip]
pub mod protocol;
mod session;
mod streams;
mod tools;

pub use client::{Client, Options};
pub use error::{Error, Result, RunError, RunResult};
pub use session::{run, run_typed, OnApproval, SessionHandle, SessionOptions, TurnResult};
pub use streams::{Change, Changes, Events};
pub use tools::Tool;
