import { useLayoutEffect, useState } from "react";

/** The size and scroll position of the element that gets `attach` as its ref. */
export function useViewport() {
  const [element, attach] = useState<HTMLElement | null>(null);
  // Apart, so that a measure that finds no change draws nothing.
  const [top, setTop] = useState(0);
  const [width, setWidth] = useState(0);
  const [height, setHeight] = useState(0);
  useLayoutEffect(() => {
    if (!element) return;
    const measure = () => {
      setTop(element.scrollTop);
      setWidth(element.clientWidth);
      setHeight(element.clientHeight);
    };
    const observer = new ResizeObserver(measure);
    observer.observe(element);
    element.addEventListener("scroll", measure, { passive: true });
    measure();
    return () => {
      observer.disconnect();
      element.removeEventListener("scroll", measure);
    };
  }, [element]);
  return { attach, element, top, width, height };
}

/** The rows that are in view or nearly so, each with its index. Only these are put in the page. */
export function rowsInView<T>(rows: T[], rowHeight: number, view: { top: number; height: number }): [T, number][] {
  // Spare rows hide a scroll's lag, but would delay the first view.
  const spare = view.top > 0 ? 6 : 0;
  const first = Math.max(0, Math.floor(view.top / rowHeight) - spare);
  const end = Math.ceil((view.top + view.height) / rowHeight) + spare;
  return rows.slice(first, end).map((row, offset) => [row, first + offset]);
}

/** Scrolls as little as it takes to show a row, under a sticky header that is as high as the rows' offset. */
export function revealRow(element: HTMLElement, index: number, rowHeight: number, header: number) {
  const top = index * rowHeight;
  element.scrollTop = Math.min(top, Math.max(element.scrollTop, top + rowHeight + header - element.clientHeight));
}
