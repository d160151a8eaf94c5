import { basePath } from "../lib/urls";

export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

let csrfToken = "";
export const setCsrfToken = (token: string) => {
  csrfToken = token;
};

export const apiUrl = (route: string) => `${basePath}/api/v2/${route}`;

function messageOf(status: number, body: string): string {
  try {
    const { detail } = JSON.parse(body) as { detail: string | { loc: (string | number)[]; msg: string }[] };
    return typeof detail === "string" ? detail : detail.map(({ loc, msg }) => `${loc.at(-1) ?? ""}: ${msg}`).join("\n");
  } catch {
    return `The request failed with status ${status}.`;
  }
}

/** The reply as text. A body that is a string is JSON already. */
export async function exchange(method: string, route: string, body?: object | string, signal?: AbortSignal) {
  const reply = await fetch(apiUrl(route), {
    method,
    signal,
    headers: {
      Accept: "application/json",
      "X-CSRF-Token": csrfToken,
      ...(body && { "Content-Type": "application/json" }),
    },
    body: typeof body === "object" ? JSON.stringify(body) : body,
  }).catch(() => {
    throw new ApiError(0, "The service isn't answering.");
  });
  const text = await reply.text();
  if (!reply.ok) throw new ApiError(reply.status, messageOf(reply.status, text));
  return text;
}

export async function send<T = unknown>(...request: Parameters<typeof exchange>): Promise<T> {
  return JSON.parse((await exchange(...request)) || "null") as T;
}
