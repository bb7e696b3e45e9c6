// Calls to the farm, with the token of whoever has signed in. It is kept for this tab alone.

export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

export const token = () => sessionStorage.getItem("token");
export const forgetToken = () => sessionStorage.clear();

/** Mail and chat programs put quotes and invisible marks around what is pasted. */
export function keepToken(pasted) {
  const bare = pasted.replace(/^[\s"'`\p{Pi}\p{Pf}\p{Cf}„]+|[\s"'`\p{Pi}\p{Pf}\p{Cf}]+$/gu, "");
  if (/[^ -~]/.test(bare)) throw new Refusal("This token has a character that no token has. Paste it again.", 401);
  sessionStorage.setItem("token", bare);
}

export const get = (path, query) => call("GET", path, query);
export const post = (path, query, body) => call("POST", path, query, body);

async function call(method, path, query = {}, body = undefined) {
  const given = new URLSearchParams(Object.entries(query).filter(([, value]) => value));
  const headers = { Authorization: `Bearer ${token()}` };
  const response = await fetch(`${path}?${given}`, { method, headers, body, cache: "no-store" }).catch(() => {
    throw new Refusal("The farm doesn't answer.", 0);
  });
  const answer = await response.json().catch(() => ({ error: `The farm answered ${response.status}.` }));
  if (!response.ok) throw new Refusal(answer.error, response.status);
  return answer;
}
