// Keeps the page's cards in step with the list of questions. A card stays where it is until the person clears it,
// so that nothing takes its place under the pointer.
import { Card } from "./card.js";
import { find } from "./dom.js";

/** @typedef {{waiting: string[], ended: import("./card.js").Ending[]}} State */

const pollInterval = 1000;
const pollTimeout = 5000;
/** After this many failures in a row, the page says that Mooring may have stopped. It still goes on trying. */
const maxQuietFailures = 10;
/** The page scrolls to a new card only if the last one ended this long ago, and so is not about to be clicked. */
const calmAfter = 3000;

const main = find(document, "main", HTMLElement);
const next = find(document, "#next", HTMLButtonElement);
const clear = find(document, "#clear", HTMLButtonElement);
const trouble = find(document, "#trouble", HTMLElement);
const news = find(document, "#news", HTMLElement);

/** @type {Map<string, Card>} */
const cards = new Map();
/** The ids of all the cards so far, so that a slow response brings back none that was cleared. @type {Set<string>} */
const seen = new Set();
let failures = 0;

const waitingCards = () => [...cards.values()].filter((card) => !card.endedAt);

/** @param {HTMLElement} article */
function adopt(article) {
  const card = new Card(article, summarize);
  cards.set(article.id, card);
  seen.add(article.id);
  return card;
}

function summarize() {
  const waiting = waitingCards();
  for (const card of waiting) card.countDown();
  document.title = waiting.length ? `(${waiting.length}) Mooring` : "Mooring";
  next.textContent = `${waiting.length} waiting`;
  next.hidden = waiting.length === 0;
  clear.hidden = waiting.length === cards.size;
}

/** @param {string} address */
async function get(address) {
  const response = await fetch(address, { signal: AbortSignal.timeout(pollTimeout) });
  if (!response.ok) throw new Error(`${response.status} for ${address}`);
  return response;
}

/** @param {string} id */
async function add(id) {
  const html = await (await get(`questions/${encodeURIComponent(id)}`)).text();
  const article = new DOMParser().parseFromString(html, "text/html").querySelector("article");
  if (!article) return;
  const isCalm = [...cards.values()].every((card) => card.endedAt && Date.now() - card.endedAt > calmAfter);
  main.append(article);
  const card = adopt(article);
  card.markNew();
  news.textContent = `There is a new question: ${card.title}`;
  if (isCalm) card.show();
}

async function refresh() {
  /** @type {State} */
  const state = await (await get(document.hidden ? "state?hidden" : "state")).json();
  for (const card of waitingCards().filter(({ id }) => !state.waiting.includes(id))) {
    const unknown = { id: card.id, ending: "", summary: "It is no longer waiting." };
    card.noteEnding(state.ended.find(({ id }) => id === card.id) ?? unknown);
  }
  for (const id of state.waiting) {
    if (!seen.has(id)) await add(id);
  }
}

async function poll() {
  failures = await refresh().then(() => 0, () => failures + 1);
  const stopped = "Mooring does not answer, and may have stopped. To find its page, run: mooring approve --open";
  const words = failures < maxQuietFailures ? "Mooring does not answer. Trying again…" : stopped;
  trouble.hidden = failures < 2;
  if (trouble.textContent !== words) trouble.textContent = words;
  summarize();
  setTimeout(poll, pollInterval);
}

function holdAll() {
  for (const card of waitingCards()) card.hold();
}

next.addEventListener("click", () => {
  const waiting = waitingCards();
  const card = waiting.find((card) => card.isNew) ?? waiting.find((card) => card.isBelow()) ?? waiting[0];
  holdAll();
  card?.show();
});

clear.addEventListener("click", () => {
  for (const card of [...cards.values()].filter((card) => card.endedAt)) {
    card.remove();
    cards.delete(card.id);
  }
  holdAll();
  summarize();
  waitingCards()[0]?.show();
});

document.addEventListener("visibilitychange", holdAll);
history.scrollRestoration = "manual";
main.querySelectorAll("article").forEach(adopt);
summarize();
setTimeout(poll, pollInterval);
