//! The functions that an app lends to an agent.

use std::fmt::Display;
use std::panic::{catch_unwind, AssertUnwindSafe};
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::Serialize;
use serde_json::{from_value, to_value, Value};

use crate::protocol::{ClientTool, ToolContent};
use crate::Result;

type Outcome = std::result::Result<Value, String>;

/// Each call runs in a thread of its own. A thread cannot be cancelled, so after an interrupt its answer is dropped.
#[derive(Clone)]
pub struct Tool {
    pub(crate) spec: ClientTool,
    function: Arc<dyn Fn(Value) -> Outcome + Send + Sync>,
}

impl Tool {
    /// `input_schema` is anything that serializes to the JSON Schema of `I`, such as a `json!` value.
    /// A string reaches the model as it is, any other value as JSON, and an error as its message.
    pub fn new<I: DeserializeOwned, O: Serialize, E: Display>(
        name: &str,
        description: &str,
        input_schema: impl Serialize,
        function: impl Fn(I) -> std::result::Result<O, E> + Send + Sync + 'static,
    ) -> Result<Self> {
        Self::from_outcome(name, description, input_schema, move |input| {
            let output = to_value(function(input).map_err(message)?).map_err(message)?;
            Ok(if output.is_string() { output } else { output.to_string().into() })
        })
    }

    /// A tool whose answer holds images.
    pub fn with_content<I: DeserializeOwned, E: Display>(
        name: &str,
        description: &str,
        input_schema: impl Serialize,
        function: impl Fn(I) -> std::result::Result<Vec<ToolContent>, E> + Send + Sync + 'static,
    ) -> Result<Self> {
        Self::from_outcome(name, description, input_schema, move |input| {
            to_value(function(input).map_err(message)?).map_err(message)
        })
    }

    fn from_outcome<I: DeserializeOwned>(
        name: &str,
        description: &str,
        input_schema: impl Serialize,
        function: impl Fn(I) -> Outcome + Send + Sync + 'static,
    ) -> Result<Self> {
        Ok(Self {
            spec: ClientTool::new(name, description, from_value(to_value(input_schema)?)?),
            function: Arc::new(move |input| function(from_value(input).map_err(message)?)),
        })
    }

    pub(crate) fn call(&self, input: Value) -> Outcome {
        catch_unwind(AssertUnwindSafe(|| (self.function)(input))).unwrap_or_else(|_| Err("The tool panicked.".into()))
    }
}

fn message(error: impl Display) -> String {
    error.to_string()
}
