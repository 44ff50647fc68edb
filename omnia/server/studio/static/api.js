// Requests to the studio's server.

export class Refusal extends Error {
  constructor({ code, message }) {
    super(message);
    this.code = code;
  }
}

// Which source this page is of, and the token of the host that has its games.
let server = {};

export async function start() {
  return (server = await api("start"));
}

export async function request(address, options) {
  const headers = { "Omnia-Source": server.identity, Authorization: `Bearer ${server.token}` };
  const response = await fetch(address, { ...options, headers }).catch(() => {
    throw new Refusal({ code: "offline", message: "The studio's server does not answer. Start it again: your edits are still here." });
  });
  if (response.status === 500) throw new Error("The studio's server failed. Its terminal says why.");
  if (response.status === 401) return renewed(address, options);
  if (response.headers.get("Content-Type") === "application/octet-stream") return response.blob();
  const reply = await response.json();
  if (reply.ok === false) throw new Refusal(reply.error);
  return reply;
}

/** The server has been started again, and has a new token. */
async function renewed(address, options) {
  const { identity, token, source } = await api("start");
  if (identity !== server.identity || token === server.token) throw new Refusal({ code: "forbidden", message: `The studio now serves ${source}. Reload the page.` });
  server.token = token;
  return request(address, options);
}

export const post = (address, fields = {}) => request(address, { method: "POST", body: JSON.stringify(fields) });
export const api = (route, fields) => post(`api/${route}`, fields);
