import { ArrowDownToLine, Download, WrapText } from "lucide-react";
import { memo, type ReactNode, useDeferredValue, useEffect, useLayoutEffect, useMemo, useRef, useState } from "react";
import { apiUrl, send } from "../api/client";
import type { LogPiece } from "../api/types";
import { Alert, Button, IconButton, SearchBox } from "../components/Basics";
import { linesOf, type LogLine } from "../lib/log";
import { useWrap } from "../lib/preferences";
import { classes, counted, includesFolded, splitAtMatches } from "../lib/text";

/** The page holds the end of a log, up to about this many bytes. */
const mostBytes = 4 << 20;
const linesPerStep = 2000;

interface Followed {
  text: string;
  isCut: boolean;
  status: "loading" | "following" | "ended";
  failure?: string;
}

/** Reads a log, and goes on reading while it grows. A new `revision` has it look again at one that had ended. */
function useFollowed(route: string, revision: string): Followed {
  const [log, setLog] = useState<Followed>({ text: "", isCut: false, status: "loading" });
  const position = useRef(-mostBytes);
  useEffect(() => {
    const stop = new AbortController();
    let timer: number | undefined;
    async function read() {
      const url = `${route}${route.includes("?") ? "&" : "?"}offset=${position.current}&limit=${1 << 20}`;
      const piece = await send<LogPiece>("GET", url, undefined, stop.signal).catch((error: unknown) => error as Error);
      if (stop.signal.aborted) return;
      if (piece instanceof Error) {
        setLog((last) => ({ ...last, failure: piece.message }));
        timer = window.setTimeout(() => void read(), 3000);
        return;
      }
      const startsLate = position.current < 0 && piece.offset > 0;
      position.current = piece.next_offset;
      const ended = piece.is_finished && piece.next_offset >= piece.size;
      setLog((last) => {
        const whole = last.text + piece.text;
        const excess = whole.length > 1.5 * mostBytes ? whole.indexOf("\n", whole.length - mostBytes) + 1 : 0;
        return {
          text: whole.slice(excess),
          isCut: last.isCut || startsLate || excess > 0,
          status: ended ? "ended" : "following",
        };
      });
      if (!ended) timer = window.setTimeout(() => void read(), piece.text && piece.next_offset < piece.size ? 0 : 500);
    }
    void read();
    return () => {
      stop.abort();
      clearTimeout(timer);
    };
  }, [route, revision]);
  return log;
}

const Line = memo(function Line({ number, time, tone, text, search }: LogLine & { search: string }) {
  return (
    <div className={classes("line", tone)} data-number={number}>
      {time && <span className="stamp">{time} </span>}
      {splitAtMatches(text, search).map((piece, at) => (at % 2 ? <mark key={at}>{piece}</mark> : piece))}
    </div>
  );
});

interface Props {
  route: string;
  download?: string;
  revision: string;
  /** The start of the toolbar. */
  children?: ReactNode;
}

export function Log({ route, download, revision, children }: Props) {
  const log = useFollowed(route, revision);
  const [typed, setTyped] = useState("");
  const search = useDeferredValue(typed);
  const [wrap, setWrap] = useWrap();
  const [most, setMost] = useState(linesPerStep);
  const [atEnd, setAtEnd] = useState(true);
  const scroller = useRef<HTMLDivElement>(null);
  const lines = useMemo(() => linesOf(log.text), [log.text]);
  const found = useMemo(
    () => (search ? lines.filter(({ text }) => includesFolded(text, search)) : lines),
    [lines, search],
  );
  useLayoutEffect(() => {
    if (atEnd) scroller.current?.scrollTo({ top: scroller.current.scrollHeight });
  });

  return (
    <>
      <div className="toolbar">
        {children}
        <SearchBox label="Search the log" value={typed} onChange={setTyped} />
        <span className="muted nowrap" role="status">
          {search ? counted(found.length, "line") : log.status === "following" && <span className="live">Live</span>}
        </span>
        <span className="spacer" />
        {!atEnd && <IconButton icon={ArrowDownToLine} label="Follow the end" onClick={() => setAtEnd(true)} />}
        <IconButton
          icon={WrapText}
          label="Wrap lines"
          aria-pressed={wrap === "on"}
          onClick={() => setWrap(wrap === "on" ? "off" : "on")}
        />
        {download && (
          <a className="icon-button" href={apiUrl(download)} download title="Download" aria-label="Download">
            <Download />
          </a>
        )}
      </div>
      {log.failure && <Alert>{log.failure}</Alert>}
      <div
        ref={scroller}
        className={classes("code", wrap === "on" && "wraps")}
        role="log"
        aria-live="off"
        tabIndex={0}
        onScroll={({ currentTarget: box }) => setAtEnd(box.scrollHeight - box.scrollTop - box.clientHeight < 24)}
      >
        {found.length > most ? (
          <p className="note">
            <Button onClick={() => setMost(most + linesPerStep)}>Show earlier lines</Button>
          </p>
        ) : (
          log.isCut && (
            <p className="note">This is the last 4 MB or so, and only that is searched. The download has all of it.</p>
          )
        )}
        {found.slice(-most).map((line) => (
          <Line key={line.number} search={search} {...line} />
        ))}
        {lines.length === 0 && log.status !== "loading" && (
          <p className="note">Nothing was logged{log.status === "following" && " yet"}.</p>
        )}
      </div>
    </>
  );
}
