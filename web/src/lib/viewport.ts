import { useLayoutEffect, useState } from "react";

/** The size and scroll position of the element that gets `attach` as its ref. */
export function useViewport() {
  const [element, attach] = useState<HTMLElement | null>(null);
  const [box, setBox] = useState({ top: 0, width: 0, height: 0 });
  useLayoutEffect(() => {
    if (!element) return;
    const measure = () => setBox({ top: element.scrollTop, width: element.clientWidth, height: element.clientHeight });
    const observer = new ResizeObserver(measure);
    observer.observe(element);
    element.addEventListener("scroll", measure, { passive: true });
    measure();
    return () => {
      observer.disconnect();
      element.removeEventListener("scroll", measure);
    };
  }, [element]);
  return { attach, element, ...box };
}

/** The rows that are in view or nearly so, each with its index. Only these are put in the page. */
export function rowsInView<T>(rows: T[], rowHeight: number, view: { top: number; height: number }): [T, number][] {
  const spare = view.height > 0 ? 6 : 0;
  const first = Math.max(0, Math.floor(view.top / rowHeight) - spare);
  const end = Math.ceil((view.top + view.height) / rowHeight) + spare;
  return rows.slice(first, end).map((row, offset) => [row, first + offset]);
}

/** Scrolls as little as it takes to show a row, under a sticky header that is as high as the rows' offset. */
export function revealRow(element: HTMLElement, index: number, rowHeight: number, header: number) {
  const top = index * rowHeight;
  element.scrollTop = Math.min(top, Math.max(element.scrollTop, top + rowHeight + header - element.clientHeight));
}
