use std::{fmt, io};

use crate::protocol::{ErrorData, ErrorType, TurnError};

pub type Result<T> = std::result::Result<T, Error>;
pub type RunResult<T> = std::result::Result<T, RunError>;

#[derive(Debug)]
pub enum Error {
    /// The server refused the request. The message tells a person what to do.
    Refused { code: i64, message: String, data: Option<Box<ErrorData>> },
    /// The server command could not be run.
    Spawn { program: String, cause: io::Error },
    /// The server ended before it answered. The request may or may not have taken effect.
    Disconnected { stderr_tail: String },
    /// The client has been closed.
    Closed,
    /// A message does not fit the protocol's types.
    Json(serde_json::Error),
}

impl Error {
    /// The `data.type` of a refusal. JSON-RPC's own errors have none.
    pub fn error_type(&self) -> Option<&ErrorType> {
        match self {
            Self::Refused { data: Some(data), .. } => Some(&data.r#type),
            _ => None,
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Refused { message, .. } => f.write_str(message),
            Self::Spawn { program, cause } => write!(f, "Cannot run {program}: {cause}"),
            Self::Disconnected { stderr_tail } => f.write_str(format!("The server ended.\n{stderr_tail}").trim_end()),
            Self::Closed => f.write_str("The client is closed."),
            Self::Json(cause) => write!(f, "A message does not fit the protocol: {cause}"),
        }
    }
}

impl std::error::Error for Error {}

impl From<serde_json::Error> for Error {
    fn from(cause: serde_json::Error) -> Self {
        Self::Json(cause)
    }
}

/// Why a turn gave no result.
#[derive(Debug)]
pub enum RunError {
    Failed(Box<TurnError>),
    Interrupted,
    Client(Error),
}

impl fmt::Display for RunError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Failed(error) => f.write_str(&error.message),
            Self::Interrupted => f.write_str("The turn was interrupted."),
            Self::Client(error) => error.fmt(f),
        }
    }
}

impl std::error::Error for RunError {}

impl From<Error> for RunError {
    fn from(error: Error) -> Self {
        Self::Client(error)
    }
}
