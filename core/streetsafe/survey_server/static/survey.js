"use strict";

// A tap within this interval of the last answer is treated as a double tap and ignored.
const DOUBLE_TAP_MS = 400;
const SLOW_REQUEST_MS = 1000;
const REQUEST_TIMEOUT_MS = 15000;
const WINNER_BY_KEY = { ArrowLeft: "left", 1: "left", ArrowRight: "right", 2: "right", "=": "equal", s: "skip", S: "skip" };
// Studies served from one origin share localStorage, so each token has its own key, which stores its pending answer.
// Only the voter removes a key, because a token unknown to this study may belong to another.
const STORAGE_KEY_PREFIX = "voter:";
const getElement = (id) => document.getElementById(id);
const pendingRequests = new Set();
let token = "";
let offer = "";
let answeredAt = -Infinity;
let retryLastRequest = restoreSession;

function showScreen(screen) {
  for (const id of ["welcome", "voting", "thanks"]) getElement(id).hidden = id !== screen;
}

// Shows the notice with the id `notice`, or hides all notices if it is null.
function showNotice(notice) {
  for (const id of ["waiting", "network-error", "erased", "unknown"]) getElement(id).hidden = id !== notice;
}

// Ignores the responses of all pending requests. The requests are not aborted, so their votes are still stored.
function discardPendingRequests() {
  pendingRequests.clear();
  showNotice(null);
}

// Returns the response body with `isKnownVoter` set, which is false on HTTP 401.
// Returns null if the request was discarded or failed. After a failure, the retry button calls `retry`.
async function postJson(path, body, retry) {
  const request = new AbortController();
  pendingRequests.add(request);
  const slowTimer = setTimeout(() => pendingRequests.has(request) && showNotice("waiting"), SLOW_REQUEST_MS);
  const timeoutTimer = setTimeout(() => request.abort(), REQUEST_TIMEOUT_MS);
  try {
    const headers = { "Content-Type": "application/json" };
    const response = await fetch(path, { method: "POST", headers, body: JSON.stringify(body), signal: request.signal });
    if (!response.ok && response.status !== 401) throw new Error(response.statusText);
    const content = response.ok ? await response.json() : {};
    if (!pendingRequests.has(request)) return null;
    // After a slow response, restart the double-tap interval, so that repeated taps do not answer an unseen pair.
    if (!getElement("waiting").hidden) answeredAt = performance.now();
    discardPendingRequests();
    return { ...content, isKnownVoter: response.ok };
  } catch {
    if (pendingRequests.delete(request) && !pendingRequests.size) {
      retryLastRequest = retry;
      showNotice("network-error");
    }
    return null;
  } finally {
    clearTimeout(slowTimer);
    clearTimeout(timeoutTimer);
  }
}

// An answer stays in localStorage until acknowledged, so a reload resends it. The request is idempotent.
function sendPendingAnswer(voter, retry) {
  return postJson("answer", { token: voter, ...JSON.parse(localStorage.getItem(STORAGE_KEY_PREFIX + voter)) }, retry);
}

function renderPair(pair) {
  localStorage.setItem(STORAGE_KEY_PREFIX + token, "{}");
  offer = pair.offer;
  getElement("left").src = pair.left;
  getElement("right").src = pair.right;
  getElement("count").textContent = pair.votes;
  getElement("code").textContent = pair.code;
  if (getElement("thanks").hidden) showScreen("voting");
}

// Resumes with the first stored token that this study accepts, or shows the welcome screen.
async function restoreSession() {
  for (const storageKey of Object.keys(localStorage).filter((key) => key.startsWith(STORAGE_KEY_PREFIX))) {
    const candidate = storageKey.slice(STORAGE_KEY_PREFIX.length);
    const pair = await sendPendingAnswer(candidate, restoreSession);
    if (!pair) return;
    if (pair.isKnownVoter) {
      token = candidate;
      renderPair(pair);
      return;
    }
  }
  showScreen("welcome");
}

async function loadNextPair() {
  const pair = await sendPendingAnswer(token, loadNextPair);
  if (!pair) return;
  if (pair.isKnownVoter) renderPair(pair);
  // This origin may now serve another study, with different consent text.
  else if (getElement("thanks").hidden) location.reload();
  else showNotice("unknown");
}

function submitAnswer(winner) {
  if (getElement("voting").hidden || performance.now() - answeredAt < DOUBLE_TAP_MS) return;
  // While a request is slow, a tap sends a concurrent one, and the first response is used.
  if (pendingRequests.size && getElement("waiting").hidden) return;
  // The voter signed out in another tab.
  if (localStorage.getItem(STORAGE_KEY_PREFIX + token) === null) return location.reload();
  answeredAt = performance.now();
  localStorage.setItem(STORAGE_KEY_PREFIX + token, JSON.stringify({ offer, winner }));
  loadNextPair();
}

async function registerVoter() {
  if (pendingRequests.size && getElement("waiting").hidden) return;
  discardPendingRequests();
  const voter = await postJson("join", Object.fromEntries(new FormData(getElement("welcome"))), registerVoter);
  if (!voter) return;
  token = voter.token;
  localStorage.setItem(STORAGE_KEY_PREFIX + token, "{}");
  answeredAt = performance.now();
  showScreen(null);
  loadNextPair();
}

function signOut() {
  discardPendingRequests();
  localStorage.removeItem(STORAGE_KEY_PREFIX + token);
  token = "";
  getElement("welcome").reset();
  showScreen("welcome");
}

async function eraseVoter() {
  discardPendingRequests();
  const response = await postJson("erase", { token }, eraseVoter);
  if (!response) return;
  if (response.isKnownVoter) signOut();
  showNotice(response.isKnownVoter ? "erased" : "unknown");
}

getElement("welcome").addEventListener("submit", (event) => {
  event.preventDefault();
  registerVoter();
});
for (const button of document.querySelectorAll("[data-winner]")) {
  button.addEventListener("click", () => submitAnswer(button.dataset.winner));
}
document.addEventListener("keydown", (event) => {
  if (WINNER_BY_KEY[event.key] && !event.repeat && !event.ctrlKey && !event.altKey && !event.metaKey) submitAnswer(WINNER_BY_KEY[event.key]);
});
getElement("finish").addEventListener("click", () => showScreen("thanks"));
getElement("resume").addEventListener("click", () => showScreen("voting"));
getElement("leave").addEventListener("click", signOut);
getElement("erase").addEventListener("click", (event) => confirm(event.target.dataset.question) && eraseVoter());
getElement("retry").addEventListener("click", () => {
  showNotice("waiting");
  retryLastRequest();
});

// Migrates the single token that version 0.5.0 stored for all studies.
if (localStorage.token) {
  localStorage.setItem(STORAGE_KEY_PREFIX + localStorage.token, localStorage.unsent ?? "{}");
  localStorage.removeItem("token");
  localStorage.removeItem("unsent");
}
restoreSession();
