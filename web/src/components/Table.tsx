import type { ReactNode } from "react";

export interface Column<T> {
  title: string;
  cell: (row: T) => ReactNode;
  /** `fit` is as narrow as its content; `tools` is too, and its title is for screen readers alone. */
  kind?: "fit" | "tools" | "wide";
}

interface Props<T> {
  rows: T[];
  columns: Column<T>[];
  keyOf: (row: T) => string | number;
  empty?: ReactNode;
  isChosen?: (row: T) => boolean;
}

export function Table<T>({ rows, columns, keyOf, empty, isChosen }: Props<T>) {
  if (rows.length === 0) return <div className="card">{empty}</div>;
  return (
    <div className="card table">
      <table>
        <thead>
          <tr>
            {columns.map(({ title, kind }) => (
              <th key={title} scope="col" className={kind}>
                <span className={kind === "tools" ? "unseen" : undefined}>{title}</span>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={keyOf(row)} aria-current={isChosen?.(row)}>
              {columns.map(({ title, cell, kind }) => (
                <td key={title} className={kind}>
                  {cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
