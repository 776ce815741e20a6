import type * as p from "hostler-client/protocol";
import { useState } from "preact/hooks";

import type { Answer } from "../../../common/chat";
import { lookOfMode } from "../../../common/permissions";
import { Button, Fold, Icon, Prose } from "../../common/controls";
import { shortened, visible } from "../../common/words";
import { focusComposer, MODIFIER } from "../composer/focus";
import { host } from "../host";
import { CodeBlock, Markdown } from "../markdown/markdown";
import type { ApprovalBlock } from "../model/blocks";
import { Rules } from "../rules";
import { Diff } from "./diff";
import { answerOf, type Choice, QuestionField } from "./questions";

const OUTCOMES: Partial<Record<string, [icon: string, text: string]>> = {
  allow: ["pass", "Allowed"],
  allow_session: ["pass", "Allowed for this session"],
  deny: ["circle-slash", "Denied"],
  cancelled: ["circle-slash", "Not answered"],
};

export function ApprovalCard({ approval: { request, resolution } }: { approval: ApprovalBlock }) {
  return resolution ? <Resolved request={request} resolution={resolution} /> : <Pending request={request} />;
}

export function Refusal({ refusal: { rule, mode, command, title } }: { refusal: p.PermissionDecided }) {
  return (
    <div class="notice step" role="note">
      <Icon name="circle-slash" tone="warning" />
      <span class="wrapped">
        Refused{" "}
        {rule ? (
          <>
            by the rule against <Rules rules={[rule]} />
          </>
        ) : (
          `in the mode ${lookOfMode(mode).label}`
        )}
        : {visible(command ?? shortened(title))}
      </span>
    </div>
  );
}

function titleOf({ title, kind }: p.ApprovalRequested): string {
  return visible(kind === "command" ? title : shortened(title));
}

function Subject({ request, pending }: { request: p.ApprovalRequested; pending: boolean }) {
  const { command, detail, changes } = request;
  return (
    <>
      {detail && <Markdown text={detail} />}
      {command && <CodeBlock code={command} language="bash" />}
      {changes?.map((change) => (
        <Diff change={change} proposed={pending} />
      ))}
      <ToolInput request={request} />
    </>
  );
}

/** A title may only name the tool. The input begins folded where a detail or the paths already say more. */
function ToolInput({
  request: { kind, input = {}, command, changes, detail, paths },
}: {
  request: p.ApprovalRequested;
}) {
  const isShownAlready = kind === "plan" || kind === "question" || command !== undefined || Boolean(changes?.length);
  if (isShownAlready || Object.keys(input).length === 0) return null;
  return (
    <Fold class="step" summary={<span>Input</span>} open={!detail && !paths?.length}>
      {() => <CodeBlock code={JSON.stringify(input, null, 2)} language="json" />}
    </Fold>
  );
}

function Pending({ request }: { request: p.ApprovalRequested }) {
  const { approval_id, questions = [], suggested_rules: rules = [] } = request;
  const [choices, setChoices] = useState<Partial<Record<string, Choice>>>({});
  const [reason, setReason] = useState("");
  const [sending, setSending] = useState(false);
  const asks = questions.length > 0;
  const answers = Object.fromEntries(questions.map(({ id }) => [id, answerOf(choices[id])]));
  const complete = Object.values(answers).every((answer) => answer.length > 0);
  const title = asks ? (questions.length > 1 ? "Questions" : (questions[0]?.header ?? "Question")) : titleOf(request);

  async function respond(answer: Omit<Answer, "approval_id">): Promise<void> {
    setSending(true);
    focusComposer();
    await host.respond({ approval_id, ...answer }).catch((error: unknown) => {
      setSending(false);
      throw error;
    });
  }
  const deny = () => respond({ decision: "deny", message: reason.trim() || undefined });
  const submit = () => respond({ decision: "allow", answers });
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key !== "Enter" || event.isComposing || !(event.target instanceof HTMLInputElement)) return;
    event.preventDefault(); // Or it would break a line in the composer, which gets the focus.
    if (!sending && (asks ? complete : reason.trim())) void (asks ? submit() : deny());
  };

  return (
    <section class="approval" aria-label={`${asks ? "Question" : "Approval"}: ${request.title}`} onKeyDown={onKeyDown}>
      <div class="approval-title">
        <Icon name={asks ? "question" : "shield"} tone="warning" />
        {/* Backticks in a title may be marks only where the command stands below, to the letter. */}
        <span>
          {request.command ? <Prose text={request.title === request.command ? "Run this command?" : title} /> : title}
        </span>
      </div>
      <Subject request={request} pending />
      {questions.map((question) => (
        <QuestionField
          question={question}
          name={`${approval_id} ${question.id}`}
          choice={choices[question.id]}
          onChange={(choice) => setChoices({ ...choices, [question.id]: choice })}
        />
      ))}
      {asks ? (
        <div class="buttons">
          <Button kind="primary" disabled={sending || !complete} onClick={submit}>
            Answer
          </Button>
          <Button disabled={sending} onClick={deny}>
            Skip
          </Button>
        </div>
      ) : (
        <div class="buttons">
          <Button
            kind="primary"
            title={`Allow (${MODIFIER}+Enter)`}
            disabled={sending}
            onClick={() => respond({ decision: "allow" })}
          >
            Allow
          </Button>
          {request.decisions?.includes("allow_session") && rules.length === 0 && (
            <Button
              title="Also allow this same request later in this session"
              disabled={sending}
              onClick={() => respond({ decision: "allow_session" })}
            >
              Allow in Session
            </Button>
          )}
          <Button disabled={sending} onClick={deny}>
            Deny
          </Button>
          <input
            type="text"
            aria-label="Reason to deny"
            placeholder="Deny with a reason…"
            value={reason}
            onInput={({ currentTarget }) => setReason(currentTarget.value)}
          />
        </div>
      )}
      {rules.length > 0 && (
        <AlwaysAllow
          rules={rules}
          disabled={sending}
          allow={(add_rules) => respond({ decision: "allow", add_rules })}
        />
      )}
    </section>
  );
}

interface AlwaysAllowProps {
  rules: p.Rule[];
  disabled: boolean;
  allow: (scope: p.RuleScope) => unknown;
}

function AlwaysAllow({ rules, disabled, allow }: AlwaysAllowProps) {
  return (
    <div class="always-allow" role="group" aria-label="Always allow">
      <span class="wrapped">
        Always allow <Rules rules={rules} />
      </span>
      <div class="buttons">
        <Button title="Allow it, and add the rule to this session" disabled={disabled} onClick={() => allow("session")}>
          In This Session
        </Button>
        <Button
          title="Allow it, and add the rule for all sessions of this agent"
          disabled={disabled}
          onClick={() => allow("agent")}
        >
          For This Agent
        </Button>
      </div>
    </div>
  );
}

function Resolved({ request, resolution }: { request: p.ApprovalRequested; resolution: p.ApprovalResolved }) {
  const { decision, message, answers, add_rules } = resolution;
  const [icon, outcome] = answers ? ["question", "Answered"] : (OUTCOMES[decision] ?? ["shield", decision]);
  const said = message ?? (answers && Object.values(answers).flat().join(", "));
  const summary = (
    <>
      <Icon name={icon} />
      <span class="ellipsis">
        {add_rules ? (
          <>
            Always allowed for this {add_rules}: <Rules rules={request.suggested_rules ?? []} />
          </>
        ) : (
          `${outcome}: ${said ?? titleOf(request)}`
        )}
      </span>
    </>
  );
  return (
    <Fold class="step" summary={summary}>
      {() => (
        <>
          {request.questions?.map(({ id, text }) => (
            <div>
              {text} <strong>{answers?.[id]?.join(", ")}</strong>
            </div>
          )) ?? <div class="wrapped">{visible(request.title)}</div>}
          <Subject request={request} pending={false} />
          {add_rules && (
            <div class="wrapped">
              The rule allows <Rules rules={request.suggested_rules ?? []} />
            </div>
          )}
          {message && <div class="wrapped">{message}</div>}
        </>
      )}
    </Fold>
  );
}
