import { CircleCheck } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { useCallbacks, useFindings, useImportErrors } from "../api/queries";
import type { Finding } from "../api/types";
import { Button, Empty, Loaded, Page, Snippet } from "../components/Basics";
import { Ago } from "../components/Time";
import { baseName, counted } from "../lib/text";
import { dagUrl } from "../lib/urls";
import { CallbackList } from "../panel/Callbacks";

/** Everything that is wrong apart from runs themselves. */
export function useProblems() {
  const [imports, findings, callbacks] = [useImportErrors(), useFindings(), useCallbacks({ state: "failed" })];
  const [files = 0, calls = 0] = [imports, callbacks].map(({ data }) => data?.total_entries);
  // The checks report each import error too, and it is one problem.
  const shownAlready = new Set(
    imports.data?.import_errors.flatMap(({ errors }) => errors.map(({ line, cause }) => `${line} ${cause}`)),
  );
  const others = findings.data?.findings.filter(({ line, message }) => !shownAlready.has(`${line} ${message}`)) ?? [];
  const found = others.length;
  const isBad = files + calls > 0 || others.some(({ severity }) => severity === "error");
  const summary = [
    files > 0 && `${counted(files, "file")} failed to load`,
    found > 0 && `${counted(found, "finding")} in the DAGs`,
    calls > 0 && `${counted(calls, "callback")} failed`,
  ]
    .filter(Boolean)
    .join(" · ");
  const tone = isBad ? "bad" : "warn";
  return { imports, findings, others, callbacks, summary, total: files + found + calls, tone } as const;
}

function FindingItem({ finding }: { finding: Finding }) {
  const { severity, code, file, line, dag_id, task_id, message, fix } = finding;
  const where = baseName(file) + (line ? `:${line}` : "");
  return (
    <li className="finding">
      <span className={`chip ${severity === "error" ? "bad" : "warn"}`}>{severity}</span>
      <div>
        <p>{message}</p>
        {fix && <p className="muted">Fix: {fix}</p>}
        <p className="sub mono" title={file}>
          {dag_id ? <Link href={dagUrl({ dag_id }, "code", { line })}>{where}</Link> : where}
          {[dag_id, task_id, code].filter(Boolean).map((part) => ` · ${part ?? ""}`)}
        </p>
      </div>
    </li>
  );
}

/** Errors first. */
function FindingList({ findings }: { findings: Finding[] }) {
  const [shown, setShown] = useState(100);
  const sorted = findings.toSorted((a, b) => Number(b.severity === "error") - Number(a.severity === "error"));
  return (
    <>
      <ul className="card list">
        {sorted.slice(0, shown).map((finding, index) => (
          <FindingItem key={index} finding={finding} />
        ))}
      </ul>
      {findings.length > shown && <Button onClick={() => setShown(shown + 500)}>Show more</Button>}
    </>
  );
}

export function DagFindings({ dagId }: { dagId: string }) {
  return (
    <Loaded query={useFindings(dagId)}>
      {({ findings }) =>
        findings.length === 0 ? (
          <div className="card">
            <Empty icon={CircleCheck} title="No findings">
              <p>
                <code>etesian check</code> finds no mistake in this DAG.
              </p>
            </Empty>
          </div>
        ) : (
          <FindingList findings={findings} />
        )
      }
    </Loaded>
  );
}

const Heading = ({ children, count }: { children: string; count: number }) => (
  <h2 className="row">
    {children} <span className="count">{count}</span>
  </h2>
);

export function Problems() {
  const { imports, findings, others, callbacks, total } = useProblems();
  return (
    <Page title="Problems" lead="Files that don't load, mistakes that would spoil a run, and callbacks that failed.">
      {total === 0 && imports.data && findings.data && callbacks.data && (
        <div className="card">
          <Empty icon={CircleCheck} title="No problems">
            <p>Every file loads, no mistake was found, and no callback has failed.</p>
          </Empty>
        </div>
      )}
      <Loaded query={imports}>
        {({ import_errors, total_entries }) =>
          total_entries > 0 && (
            <section className="stack tight">
              <Heading count={total_entries}>Import errors</Heading>
              <ul className="card list">
                {import_errors.map(({ filename, timestamp, stack_trace }) => (
                  <li key={filename} className="stack tight">
                    <div className="row">
                      <strong className="mono fault spacer">{filename}</strong>
                      <span className="muted nowrap">
                        read <Ago at={timestamp} />
                      </span>
                    </div>
                    <Snippet text={stack_trace.trimEnd()} />
                  </li>
                ))}
              </ul>
            </section>
          )
        }
      </Loaded>
      <Loaded query={findings}>
        {() =>
          others.length > 0 && (
            <section className="stack tight">
              <Heading count={others.length}>Findings</Heading>
              <FindingList findings={others} />
            </section>
          )
        }
      </Loaded>
      <Loaded query={callbacks}>
        {(failed) =>
          failed.total_entries > 0 && (
            <section className="stack tight">
              <Heading count={failed.total_entries}>Failed callbacks</Heading>
              <CallbackList callbacks={failed.callbacks} withDag />
            </section>
          )
        }
      </Loaded>
    </Page>
  );
}
