"""An ACP agent with the faults that real ones cannot be made to show.

Its argument picks a fault of the handshake. The last text of a prompt picks one of the turn; any other is echoed.
"""

import json
import os
import sys
import time

START = sys.argv[1] if sys.argv[1:] else ""
COMPACT = {"compacts": [{"name": "compact"}], "compacts-as-told": [{"name": "compact", "input": {"hint": "what"}}]}
chosen = {}


def send(**frame):
    print(json.dumps({"jsonrpc": "2.0", **frame}), flush=True)


def update(kind, **fields):
    send(method="session/update", params={"sessionId": "S", "update": {"sessionUpdate": kind, **fields}})


def say(value):
    update("agent_message_chunk", content={"type": "text", "text": json.dumps(value)})


def ask(method, **params):
    send(id="ask", method=method, params={"sessionId": "S", **params})
    return json.loads(sys.stdin.readline())


def hang():
    sys.stdin.read()
    sys.exit()


def turn(texts):
    match texts[-1].partition(" "):
        case "noise", _, _:
            print("Checking for updates...\n[1, 2]")
            send(method="_vendor/ping")
            send(id=987, result={})
            update("novel_update")
            say(ask("_vendor/question")["error"]["code"])
        case "flood", _, _:
            sys.stderr.write("flood\n" * 2_000_000)
        case "cut", _, _:
            print('{"jsonrpc": "2.0", "id": 3, "resu', flush=True)
            hang()
        case "close", _, _:
            os.close(1)
            hang()
        case "exit", _, _:
            say("so far")
            sys.exit(7)
        case "deaf", _, _:
            say("so far")
            hang()
        case "busy", _, seconds:
            update("tool_call", toolCallId="T", status="in_progress")
            time.sleep(float(seconds))
        case "permit", _, request:
            request = json.loads(request)
            options = [{"optionId": kind, "kind": kind} for kind in request.pop("options")]
            say(ask("session/request_permission", toolCall=request, options=options).get("result", {}).get("outcome"))
        case "form", _, request:
            reply = ask("elicitation/create", **json.loads(request))
            say(reply.get("result") or reply["error"]["code"])
        case _:
            say({"texts": texts, "chosen": chosen})


def replay():
    for text in ("<context>\nA handoff.\n</context>\n\n", "One ", "prompt."):
        update("user_message_chunk", content={"type": "text", "text": text})
    say(1)
    print('{"jsonrpc": "2.0", "method": "session/upd', flush=True)
    update("novel_update")
    update("user_message_chunk", content={"type": "text", "text": "Another."})
    say(ask("fs/read_text_file", path="/a")["error"]["code"])


def answer(method, params):
    match method:
        case "initialize":
            print("Welcome to the fake agent!")
            if START == "silent":
                hang()
            capabilities = {"loadSession": START != "forgetful"}
            if START == "historian":
                capabilities["sessionCapabilities"] = {"list": {}}
            login = [{"id": "a", "name": "Login", "description": "Run `fake login`"}]
            login.append({"id": "api-key", "name": "Key", "_meta": {"api-key": {}}})
            version = 2 if START == "future" else 1
            hello = {"agentInfo": {"name": START}, "agentCapabilities": capabilities, "authMethods": login}
            return {"result": {"protocolVersion": version, **hello}}
        case "authenticate":
            sys.exit("authenticate must not be called on an unknown agent")
        case "session/new" if START == "logged-out":
            return {"error": {"code": -32000, "message": "Authentication required"}}
        case "session/list":
            pages = {None: {"sessions": [7], "nextCursor": "2"}, "2": {"sessions": [{"sessionId": "S", "cwd": "/"}]}}
            return {"result": pages[params.get("cursor")]}
        case "session/load" if params["sessionId"] == "gone":
            return {"error": {"code": -32603, "message": "Internal error"}}
        case "session/load" if START == "historian":
            replay()
            return {"result": {}}
        case "session/new" | "session/load":
            update("agent_message_chunk", content={"type": "text", "text": "replayed history"})
            update("available_commands_update", availableCommands=[{"name": "status"}, *COMPACT.get(START, ())])
            efforts = {"id": "think", "category": "thought_level", "options": [{"options": [{"value": "high"}]}]}
            choices = {
                "modes": {"currentModeId": "code", "availableModes": [{"id": "code"}, {"id": "plan"}]},
                "models": {"currentModelId": "big", "availableModels": [{"modelId": "big"}, {"modelId": "small"}]},
                "configOptions": [efforts],
            }
            return {"result": {"sessionId": "S"} | ({} if START == "forgetful" else choices)}
        case "session/prompt" if params["prompt"][-1]["text"] == "/compact badly":
            return {"error": {"code": -32603, "message": "No summary"}}
        case "session/prompt":
            turn([block["text"] for block in params["prompt"]])
            return {"result": {"stopReason": "end_turn"}}
    chosen[method] = params.get("modeId") or params.get("modelId") or [params["configId"], params["value"]]
    return {"result": {}}


print("last words", file=sys.stderr, flush=True)
for line in sys.stdin:
    if "id" in (request := json.loads(line)):
        send(id=request["id"], **answer(request["method"], request["params"]))
