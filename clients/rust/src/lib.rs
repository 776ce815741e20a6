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
mod streams;

pub use client::{Client, Options};
pub use error::{Error, Result};
pub use streams::{Change, Changes, Events};
