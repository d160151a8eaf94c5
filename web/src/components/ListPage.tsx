import { type LucideIcon, Pencil, Plus, SearchX, Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import { send } from "../api/client";
import { useGet } from "../api/queries";
import type { Listing } from "../api/types";
import { useUrlQuery, withQuery } from "../lib/urls";
import { Empty, Loaded, Page, Pager, UrlSearch, usePaging } from "./Basics";
import { type Closable, FormDialog, Opener } from "./Dialog";
import { type Column, Table } from "./Table";

export type EditorProps<T> = Closable & { item?: T };

/** How the items of a list are added, changed and deleted. */
export interface Editing<T> {
  noun: string;
  Editor: (props: EditorProps<T>) => ReactNode;
  /** What deleting one does. */
  warning: string;
  isFixed?: (item: T) => boolean;
}

interface Props<Name extends string, T> {
  title: string;
  lead: string;
  route: string;
  order?: string;
  /** The reply's member that holds the items. */
  member: Name;
  /** The query parameter that searches, if there is one. */
  searchBy?: string;
  /** The kinds of change that outdate the list. */
  on: string[];
  keyOf: (item: T) => string;
  columns: Column<T>[];
  icon: LucideIcon;
  empty: ReactNode;
  editing?: Editing<T>;
}

function Tools<T>({ item, name, route, editing }: { item: T; name: string; route: string; editing: Editing<T> }) {
  const { noun, Editor, warning, isFixed } = editing;
  return (
    <div className="row tight">
      <Opener label={`Edit ${name}`} icon={Pencil} tone="icon">
        {(onClose) => <Editor item={item} onClose={onClose} />}
      </Opener>
      <Opener label={`Delete ${name}`} icon={Trash2} tone="icon" hidden={isFixed?.(item)}>
        {(onClose) => (
          <FormDialog
            title={`Delete the ${noun} ${name}?`}
            lead={warning}
            verb="Delete"
            danger
            submit={() => send("DELETE", `${route}/${encodeURIComponent(name)}`)}
            onClose={onClose}
          />
        )}
      </Opener>
    </div>
  );
}

export function ListPage<Name extends string, T>(props: Props<Name, T>) {
  const { title, route, searchBy, keyOf, editing } = props;
  const search = useUrlQuery().get("q");
  const query = { ...(searchBy && { [searchBy]: search }), order_by: props.order, ...usePaging() };
  const list = useGet<Listing<Name, T>>(withQuery(route, query), { on: props.on }, { smooth: true });
  const tools: Column<T>[] = editing
    ? [
        {
          title: "Actions",
          kind: "tools",
          cell: (item) => <Tools item={item} name={keyOf(item)} route={route} editing={editing} />,
        },
      ]
    : [];
  const actions = (
    <>
      {searchBy && <UrlSearch label="Search" />}
      {editing && (
        <Opener label={`Add a ${editing.noun}`} icon={Plus} tone="primary">
          {(onClose) => <editing.Editor onClose={onClose} />}
        </Opener>
      )}
    </>
  );
  const empty = search ? (
    <Empty icon={SearchX} title="Nothing matches" />
  ) : (
    <Empty icon={props.icon} title="Nothing here yet">
      <p>{props.empty}</p>
    </Empty>
  );
  return (
    <Page title={title} lead={props.lead} actions={actions}>
      <Loaded query={list}>
        {(reply) => (
          <>
            <Table rows={reply[props.member]} columns={[...props.columns, ...tools]} keyOf={keyOf} empty={empty} />
            <Pager total={reply.total_entries} />
          </>
        )}
      </Loaded>
    </Page>
  );
}
