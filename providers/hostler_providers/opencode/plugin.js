// hostler's plug-in for OpenCode. plugin.py configures it, and says why each part is needed.

import { existsSync } from "node:fs"
import { homedir } from "node:os"
import { join, resolve } from "node:path"
import { createInterface } from "node:readline"

const APPROVAL_MARK = ": needs approval; "

// Text that cannot hold a redirection: a here-document's body, an escaped character, a quoted string, a comment.
const HERE_DOCUMENT = /(?<!<)<<(?!<)-?[ \t]*\\?(['"]?)([A-Za-z_][\w.-]*)\1([^\n]*\n)(?:[^]*?\n)??\t*\2(?=\n|$)/g
const LITERAL = /\\[^]|\$'(?:\\[^]|[^'\\])*'|'[^']*'|"(?:\\[^]|[^"\\])*"|(?<=^|[\s;])#[^\n]*/g
// Arithmetic, a test, a parameter's expansion, an array. OpenCode takes no word in these for a program.
const EXPRESSION = /\$?\(\([^]*?\)\)|\[\[[^]*?\]\]|\$\{[^}]*\}|(?<==)\([^)]*\)/g
const HARMLESS_REDIRECTION = /[\d&]?>>?\s*\/dev\/null\b|\d?>&(?:\d+|-)(?![\w./-])/g
const SEPARATOR = /[;\n()`]|(?<![<>])[|&](?!>)/
// What may come before a program's name: a keyword, an assignment or a redirection.
const LEAD_IN = /^(?:\s+|(?:[!{]|if|then|elif|else|while|until|do|time)(?=\s)|\w+\+?=[^\s<>]*|[\d&]?[<>]+[|&]?\s*[^\s<>]+)*/
// OpenCode's parser does not count these as programs.
const NOT_A_PROGRAM =
  /^(?:$|[[\]{}]|(?:cd|chdir|popd|pushd|push-location|set-location|declare|export|local|readonly|typeset|unset|unsetenv|for|select|case|function|done|fi|esac)(?![\w.-]))/

function hideLiteral(literal) {
  if (literal.startsWith("#")) return ""
  const runsCommands = literal.startsWith('"') && /\$\(|`/.test(literal)
  return runsCommands ? literal.slice(1, -1) : "x"
}

// Whether the command runs no program, or writes to a file from a statement that runs none, such as `ls; > .env`.
function escapesApproval(command) {
  const code = command
    .replace(HERE_DOCUMENT, "$3")
    .replace(LITERAL, hideLiteral)
    .replace(EXPRESSION, "[]")
    .replace(HARMLESS_REDIRECTION, "")
  const statements = code.split(SEPARATOR)
  const bare = statements.filter((statement) => NOT_A_PROGRAM.test(statement.replace(LEAD_IN, "")))
  return bare.length === statements.length || bare.some((statement) => statement.includes(">"))
}

function print(line) {
  process.stdout.write(JSON.stringify(line) + "\n")
}

const startedTools = new Set()

// Whether this is a tool's start, or a finished text, which must stay ahead of the tool that follows it.
function isNews(part) {
  if (part.type !== "tool") return Boolean(part.time?.end)
  if (part.state.status !== "running" || startedTools.has(part.id)) return false
  startedTools.add(part.id)
  return true
}

function printEvent({ type, properties }) {
  if (type === "session.status" && properties.status.type === "retry") print({ type, properties })
  if (type !== "message.part.updated") return
  if (properties.part.type === "step-start") print({ type: "hostler.answering" })
  else if (isNews(properties.part)) print({ type, properties })
}

// These change nothing outside the conversation. A subagent's own calls are held one by one.
const BOOKKEEPING = new Set(["invalid", "plan_exit", "question", "skill", "task", "todowrite"])
// How OpenCode finds `@path` in a subagent's task.
const MENTION = /(?<![\w`])@(\.?[^\s`,.]*(?:\.[^\s`,.]+)*)/g

function mentionedFiles(prompt, worktree) {
  const names = Array.from(String(prompt).matchAll(MENTION), (match) => match[1]).filter(Boolean)
  const paths = names.map((name) => (name.startsWith("~/") ? join(homedir(), name.slice(2)) : resolve(worktree, name)))
  return paths.filter((path) => existsSync(path))
}

const heldCalls = new Map()
let answers

// gate.py is the other end. Each line begins afresh, since another plug-in may have printed half of one.
function openGate() {
  answers ??= createInterface({ input: process.stdin }).on("line", (line) => {
    const answer = JSON.parse(line)
    heldCalls.get(answer.id)?.(answer)
    heldCalls.delete(answer.id)
  })
  process.stdout.write("\nhostler.ready\n")
}

async function passGate({ tool, sessionID, callID }, args, worktree) {
  const mentioned = tool === "task" ? mentionedFiles(args.prompt, worktree) : []
  if (BOOKKEEPING.has(tool) && mentioned.length === 0) return
  const id = crypto.randomUUID()
  const properties = { id, sessionID, tool: { callID }, name: tool, input: args ?? {}, mentioned }
  const answer = await new Promise((settle) => {
    heldCalls.set(id, settle)
    process.stdout.write(`\nhostler.call ${id} ${JSON.stringify({ properties })}\n`)
  })
  if (!answer.allowed) throw new Error(answer.refusal)
}

// The variables in a record from plugin.py, and the record itself, each with its original value or null.
function originals(record) {
  return Object.entries({ ...JSON.parse(process.env[record] ?? "{}"), [record]: null })
}

export default async function hostler({ worktree }, options) {
  for (const [name, value] of originals("HOSTLER_OPENCODE_BEFORE_START")) {
    if (value === null) delete process.env[name]
    else process.env[name] = value
  }
  if (options.holdsCalls) openGate()

  return {
    "shell.env": async (_call, { env }) => {
      for (const [name, value] of originals("HOSTLER_OPENCODE_FOR_COMMANDS")) env[name] = value ?? undefined
      env.OPENCODE_SERVER_PASSWORD = env.OPENCODE_SERVER_USERNAME = undefined
    },
    "tool.execute.before": async (call, { args }) => {
      if (options.holdsCalls) await passGate(call, args, worktree)
      if (options.asks && call.tool === "bash" && escapesApproval(args.command ?? "")) {
        if (!args.command.startsWith(APPROVAL_MARK)) args.command = APPROVAL_MARK + args.command
      }
    },
    event: async ({ event }) => {
      if (options.printsEvents) printEvent(event)
    },
  }
}
