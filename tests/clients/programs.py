"""Writes, for each language, a program that makes the corpus's calls through the typed methods and prints the answers.

Its arguments are the corpus's file and the server command.
"""

import json
import re

from clients.generate.spec import Spec, pascal_case
from tests.support.drift import ROOT

SPEC = Spec.read(ROOT / "schema")
METHODS = {method.name: method for method in SPEC.methods}

_TYPESCRIPT = """
import { Client, HostlerError, pluginConfig } from "hostler-client";
import type * as p from "hostler-client/protocol";

const client = await Client.start(process.argv.slice(3), %(initialize)s);
const answers: unknown[] = [{ result: client.info }];
const changes: unknown[] = [];
client.on("agent/changed", (params) => changes.push(params));
client.on("session/changed", (params) => changes.push(params));

async function note(call: Promise<unknown>) {
  try {
    answers.push({ result: await call });
  } catch (error) {
    if (!(error instanceof HostlerError)) throw error;
    answers.push({ error: { code: error.code, message: error.message, data: error.data } });
  }
}

%(calls)s
await client.close();
console.log(JSON.stringify({ answers, changes }));

// Types leave no trace at run time, so the compiler checks what the server sent.
export const received = [
%(received)s
];
"""

_RUST = """
use hostler_client::{Change, Client, Error, Options, Result};
use serde_json::{from_value, json, Value};

fn call(client: &Client, method: &str, params: Value) -> Result<Value> {
    Ok(match method {
%(arms)s
        other => panic!("no method {other}"),
    })
}

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let corpus: Value = serde_json::from_slice(&std::fs::read(&arguments[0]).unwrap())?;
    let calls = corpus["calls"].as_array().unwrap();
    let mut command = std::process::Command::new(&arguments[1]);
    command.args(&arguments[2..]);
    let options = Options { initialize: from_value(calls[0]["params"].clone())?, ..Default::default() };
    let client = Client::start(command, options)?;
    let announced = client.changes();

    let mut answers = vec![json!({ "result": client.info() })];
    for recorded in &calls[1..] {
        answers.push(match call(&client, recorded["method"].as_str().unwrap(), recorded["params"].clone()) {
            Err(Error::Refused { code, message, data }) => {
                json!({"error": {"code": code, "message": message, "data": data}})
            }
            outcome => json!({ "result": outcome? }),
        });
    }
    let mut changes = Vec::new();
    for change in announced.take(%(changes)d) {
        changes.push(match change? {
            Change::Agent(params) => json!(params),
            Change::Session(params) => json!(params),
            Change::Missed => json!("missed"),
        });
    }
    println!("{}", json!({"answers": answers, "changes": changes}));
    Ok(())
}
"""


def typescript(corpus):
    first, *calls = corpus.calls
    received = [(call["result"], METHODS[call["method"]].result) for call in corpus.calls if "result" in call]
    received += [(each["params"], SPEC.notifications[each["method"]]) for each in corpus.notifications]
    received += [(call["error"]["data"], "ErrorData") for call in calls if "data" in call.get("error", {})]
    return _TYPESCRIPT % {
        "initialize": _literal(first["params"]),
        "calls": "\n".join(
            f"await note(client.{_camel(call['method'])}({_literal(call['params'])}));" for call in calls
        ),
        "received": "\n".join(f"{_literal(value)} satisfies p.{type}," for value, type in received),
    }


def rust(corpus):
    arms = []
    for method in SPEC.methods[1:]:
        call = f"client.{method.name.replace('/', '_')}({'' if method.params == 'Empty' else 'from_value(params)?'})"
        answer = f"{call}.map(|()| json!({{}}))?" if method.result == "Empty" else f"json!({call}?)"
        arms.append(f'        "{method.name}" => {answer},')
    return _RUST % {"arms": "\n".join(arms), "changes": len(corpus.changes)}


def _camel(name):
    return re.sub("^.", lambda first: first[0].lower(), pascal_case(name))


def _literal(value):
    if isinstance(value, list):
        return "[" + ", ".join(map(_literal, value)) + "]"
    if not isinstance(value, dict):
        return json.dumps(value)
    text = "{" + ", ".join(f"{json.dumps(key)}: {_literal(each)}" for key, each in value.items()) + "}"
    return f"pluginConfig({text})" if value.get("type") in ("stranger", "worker") else text
