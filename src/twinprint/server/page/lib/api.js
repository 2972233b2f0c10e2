// Talking to the server. Every failure is an Error whose message is a sentence for the user.

import { keyHeader } from "./login.js";

const POLL_MS = 400;
const UNREACHABLE = "The server cannot be reached.";

const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

async function failure(status, body) {
  if (status === 401) location.replace(`/login${location.hash}`);
  const answer = await body.text().then(JSON.parse).catch(() => ({}));
  return Object.assign(new Error(answer.error ?? `The server answered with ${status}.`), { status });
}

async function respond(method, path, json) {
  const headers = { ...keyHeader(), ...(json && { "Content-Type": "application/json" }) };
  // A PUT is a verdict, and goes through even if the page is left.
  const response = await fetch(path, { method, headers, body: json && JSON.stringify(json), keepalive: method === "PUT" }).catch(() => {
    throw new Error(UNREACHABLE);
  });
  if (!response.ok) throw await failure(response.status, response);
  return response;
}

export async function call(method, path, json) {
  const response = await respond(method, path, json);
  return response.status === 204 ? null : response.json();
}

const asking = (path, query) => (query ? `${path}?${new URLSearchParams(query)}` : path);

export const get = (path, query) => call("GET", asking(path, query));

export const download = async (path, query) => (await respond("GET", asking(path, query))).blob();

/** Post a form, and give the answer as a Blob. Only XMLHttpRequest tells of an upload's progress. */
export function upload(path, fields, progress = () => {}) {
  const form = new FormData();
  Object.entries(fields).forEach(([name, value]) => value == null || form.append(name, value));
  return new Promise((resolve, reject) => {
    const request = Object.assign(new XMLHttpRequest(), { responseType: "blob" });
    request.upload.onprogress = (event) => progress(event.loaded / event.total);
    request.onerror = () => reject(new Error(`${UNREACHABLE.slice(0, -1)}, or the file cannot be read.`));
    request.onload = async () =>
      request.status < 300 ? resolve(request.response) : reject(await failure(request.status, request.response));
    request.open("POST", path);
    Object.entries(keyHeader()).forEach((header) => request.setRequestHeader(...header));
    request.send(form);
  });
}

/** A job's result. It is waited for through a restart of the server. */
export async function finish(job, progress) {
  const path = `/v1/jobs/${job.id}`;
  while (!job.finished) {
    progress(job.status === "queued" ? "Waiting for a worker" : "Reading", job.progress);
    await pause(POLL_MS);
    try {
      job = await get(path);
    } catch (error) {
      if (error.status < 500) throw error;
    }
  }
  call("DELETE", path).catch(() => {});
  if (job.error) throw new Error(job.error);
  return job.result;
}
