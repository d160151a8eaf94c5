import { UserCheck } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { ParamFields } from "../actions/ParamFields";
import { send } from "../api/client";
import { awaitingAnswer, taskRoute, useAction, useApprovals, useGet, useRole } from "../api/queries";
import type { Approval } from "../api/types";
import { Alert, Button, Empty, Loaded, Page, Pager, Tabs, usePaging } from "../components/Basics";
import { Checkbox } from "../components/Dialog";
import { Markdown } from "../components/Markdown";
import { Ago } from "../components/Time";
import { announce } from "../components/Toasts";
import { withRaw } from "../lib/json";
import { answerOf, type Entries, paramsIn } from "../lib/params";
import { instanceName } from "../lib/text";
import { dagUrl, useUrlQuery } from "../lib/urls";

const routeOf = ({ task_instance: { dag_id, dag_run_id, task_id, map_index } }: Approval) =>
  `${taskRoute(dag_id, dag_run_id, task_id)}/${map_index}/hitlDetails`;

function Answer({ approval }: { approval: Approval }) {
  const [entries, setEntries] = useState<Entries>(new Map());
  const [ticked, setTicked] = useState(approval.defaults ?? []);
  const hasParams = Object.keys(approval.params).length > 0;
  const params = useGet(routeOf(approval), { on: [] }, { read: paramsIn, enabled: hasParams });
  const answer = useAction(
    (chosen_options: string[]) =>
      send(
        "PATCH",
        routeOf(approval),
        withRaw({ chosen_options }, { params_input: answerOf(params.data ?? [], entries) }),
      ),
    { onSuccess: () => announce("Your answer is recorded"), showsError: true },
  );
  const busy = answer.isPending || (hasParams && !params.data);
  return (
    <>
      {hasParams && (
        <Loaded query={params}>
          {(list) => <ParamFields params={list} entries={entries} onChange={setEntries} />}
        </Loaded>
      )}
      {answer.error && <Alert>{answer.error.message}</Alert>}
      {approval.multiple ? (
        <div className="row wrap apart">
          {approval.options.map((option) => (
            <Checkbox
              key={option}
              label={option}
              checked={ticked.includes(option)}
              onChange={({ target }) =>
                setTicked(approval.options.filter((one) => (one === option ? target.checked : ticked.includes(one))))
              }
            />
          ))}
          <Button tone="primary" disabled={busy || ticked.length === 0} onClick={() => answer.mutate(ticked)}>
            Answer
          </Button>
        </div>
      ) : (
        <div className="row wrap">
          {approval.options.map((option) => (
            <Button
              key={option}
              tone={option === "Approve" ? "primary" : undefined}
              disabled={busy}
              onClick={() => answer.mutate([option])}
            >
              {option}
            </Button>
          ))}
        </div>
      )}
    </>
  );
}

export function ApprovalCard({ approval }: { approval: Approval }) {
  const { task_instance: instance, assigned_users: assigned } = approval;
  const mayAnswer = useRole("User") && instance.state === "deferred";
  return (
    <section className="card padded stack approval" aria-label={approval.subject}>
      <header>
        <h2>{approval.subject}</h2>
        <p className="sub">
          <Link href={dagUrl({ ...instance, run_id: instance.dag_run_id })}>
            {instance.dag_id} / {instanceName(instance.task_id, instance.map_index)}
          </Link>{" "}
          · asked <Ago at={approval.created_at} />
          {assigned.length > 0 && ` · for ${assigned.map(({ name }) => name).join(", ")}`}
        </p>
      </header>
      {approval.body && <Markdown text={approval.body} />}
      {approval.response_received ? (
        <p>
          <strong>{approval.chosen_options?.join(", ")}</strong>
          <span className="muted">
            {" "}
            by {approval.responded_by_user?.name ?? "default"}
            {approval.responded_at && (
              <>
                , <Ago at={approval.responded_at} />
              </>
            )}
          </span>
        </p>
      ) : (
        mayAnswer && <Answer approval={approval} />
      )}
    </section>
  );
}

export function Approvals() {
  const url = useUrlQuery();
  const answered = url.get("answered") !== undefined;
  const filter = answered ? { response_received: true, order_by: "-responded_at" } : awaitingAnswer;
  const approvals = useApprovals({ ...filter, ...usePaging() });
  const tabs = [
    { label: "Waiting", href: "/approvals", current: !answered },
    { label: "Answered", href: "/approvals?answered=1", current: answered },
  ];
  return (
    <Page
      title="Approvals"
      lead="Tasks that wait for a person."
      actions={<Tabs label="Status" look="segments" tabs={tabs} />}
    >
      <Loaded query={approvals}>
        {({ hitl_details: list, total_entries }) => (
          <>
            {list.length === 0 && (
              <div className="card">
                <Empty
                  icon={UserCheck}
                  title={answered ? "Nothing has been answered yet" : "Nothing waits for an answer"}
                >
                  <p>
                    When an <code>ApprovalOperator</code> or another human-in-the-loop task runs, its question appears
                    here.
                  </p>
                </Empty>
              </div>
            )}
            {list.map((approval) => (
              <ApprovalCard key={routeOf(approval)} approval={approval} />
            ))}
            <Pager total={total_entries} />
          </>
        )}
      </Loaded>
    </Page>
  );
}
