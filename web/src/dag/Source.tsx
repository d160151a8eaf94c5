import { useEffect, useMemo } from "react";
import { useGet } from "../api/queries";
import type { Dag, DagSource } from "../api/types";
import { CopyButton, Loaded } from "../components/Basics";
import { highlight } from "../lib/highlight";
import { path } from "../lib/urls";
import { rowsInView, useViewport } from "../lib/viewport";

const lineHeight = 20;

function Listing({ text, file, line }: { text: string; file: string; line?: number | null }) {
  const viewport = useViewport();
  const lines = useMemo(() => highlight(text, file), [text, file]);
  const { element } = viewport;
  useEffect(() => {
    if (line) element?.scrollTo({ top: line * lineHeight - element.clientHeight / 3 });
  }, [element, line]);
  // A file of ordinary length is all in the page, so that the browser can search it.
  const view = lines.length > 3000 ? viewport : { top: 0, height: Infinity };
  const shown = rowsInView(lines, lineHeight, view);
  return (
    <div ref={viewport.attach} className="code" tabIndex={0} role="region" aria-label="Source">
      <div style={{ height: lines.length * lineHeight, paddingTop: (shown[0]?.[1] ?? 0) * lineHeight }}>
        {shown.map(([tokens, index]) => (
          <div key={index} className="line" data-number={index + 1} aria-current={index + 1 === line}>
            {tokens.map(({ kind, text: piece }, at) =>
              kind === "plain" ? (
                piece
              ) : (
                <span key={at} className={kind}>
                  {piece}
                </span>
              ),
            )}
          </div>
        ))}
      </div>
    </div>
  );
}

export function Source({ dag, line }: { dag: Dag; line?: number | null }) {
  const source = useGet<DagSource>(path`dagSources/${dag.dag_id}`, {
    on: ["dag", "file"],
    dagId: dag.dag_id,
  });
  return (
    <Loaded query={source}>
      {({ content }) => (
        <>
          <div className="toolbar">
            <span className="mono muted clip">{dag.file}</span>
            <span className="spacer" />
            <CopyButton text={content ?? ""} />
          </div>
          <Listing text={content ?? ""} file={dag.file} line={line} />
        </>
      )}
    </Loaded>
  );
}
