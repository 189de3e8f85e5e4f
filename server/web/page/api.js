// The daemon's calls, and the session that stands for the reader's credentials.

const KEY = 'simserve-session';

/** `reason` is the API's, such as NOT_FOUND. */
export class CallError extends Error {
  constructor({reason, message}) {
    super(message);
    this.reason = reason;
  }

  get mayPass() {
    return ['UNREACHABLE', 'SERVER_FULL'].includes(this.reason);
  }
}

async function request(method, path, secret) {
  const headers = secret ? {Authorization: `Bearer ${secret}`} : {};
  let response, text;
  try {
    response = await fetch(path, {method, headers, signal: AbortSignal.timeout(60_000)});
    text = await response.text();
  } catch {
    throw new CallError({reason: 'UNREACHABLE', message: 'The server cannot be reached.'});
  }
  if (response.ok) return text;
  const isOurs = response.headers.get('Content-Type') === 'application/json';
  throw new CallError(
      isOurs ? JSON.parse(text) : {reason: 'UNREACHABLE', message: `The server answers ${response.status}.`});
}

export function hasSession() {
  return localStorage.getItem(KEY) !== null;
}

/** A call of sim.v1, such as GetJob, with the fields of its request. */
export async function call(name, fields = {}) {
  const query = new URLSearchParams(Object.entries(fields).filter(([, value]) => value !== undefined));
  const session = localStorage.getItem(KEY);
  try {
    return JSON.parse(await request('GET', `v1/${name}?${query}`, session));
  } catch (error) {
    if (error.reason !== 'UNAUTHENTICATED' || !session) throw error;
    // A client certificate, or another tab's new session, may still do.
    if (localStorage.getItem(KEY) === session) localStorage.removeItem(KEY);
    return call(name, fields);
  }
}

/** With a token, which is not kept, or a ticket. */
export async function signIn(secret) {
  if (!/^\w+$/.test(secret)) throw new CallError({reason: 'UNAUTHENTICATED', message: 'that is not a token'});
  localStorage.setItem(KEY, await request('POST', 'sign-in', secret));
}

export async function signOut() {
  const session = localStorage.getItem(KEY);
  localStorage.removeItem(KEY);
  await request('POST', 'sign-out', session);
}
