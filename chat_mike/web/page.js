// The tab's state, and its requests. Gradio provides `server` and `trigger`; page.py, `MAX_BYTES`.

const POLL_MILLISECONDS = 400;
const PAUSE_MILLISECONDS = 700; // in typing, after which the pasted text is read
const NEAR_PIXELS = 24;
const NO_ANSWER = "The server did not answer. Check the connection.";
const FAILURES = {
  interrupted: "did not arrive, since the page was reloaded first. Upload it again.",
  unsent: "could not be sent. Check the connection and that the file is still there, and upload it again.",
  refused: (status) =>
    status === 413
      ? `is too large to upload. The limit is ${MAX_BYTES / 1e6} MB, or less behind a proxy.`
      : `was refused by the server (HTTP ${status}). Upload it again.`,
};

const part = (id) => document.getElementById(id);
const escaped = (text) => new Option(text).innerHTML;
const complain = (text) => (part("problem").textContent = text);

const randomKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

const tab = {
  id: randomKey(),
  draft: "",
  pasted: "",
  topic: "",
  uploads: [], // Each has a `key` and a `name`, and later a `size` in pieces or a `failure`, and perhaps a `note`.
  removed: [], // the keys that the server has yet to forget
  turns: [], // Each has an `utterance`, and later the reply's `message`, `html` and `step`, or an `error`.
  ...JSON.parse(sessionStorage.getItem("mike")),
};

const waiting = new Set(); // the uploads that this load of the page has yet to finish
const state = () => ({ ...tab, turns: [], uploads: tab.uploads.filter((upload) => !waiting.has(upload)) });

// Only on a change, or a button would lose the keyboard's focus.
const filled = {};
function fill(id, html) {
  if (filled[id] !== html) part(id).innerHTML = filled[id] = html;
}

function save() {
  try {
    sessionStorage.setItem("mike", JSON.stringify(tab));
  } catch {
    complain("There is too much text for the browser to keep, so a reload would lose the latest.");
  }
}

// One task at a time, in order: a message waits for the uploads and messages before it.
let queue = Promise.resolve();
function later(task) {
  queue = queue.then(task).catch((error) => complain(error.message));
}

// A duplicated tab starts with a copy of the first one's storage, which is marked as in use. A reloaded tab's is not.
if (sessionStorage.getItem("mike-in-use")) {
  const ids = [tab.id, (tab.id = randomKey())];
  save();
  later(() => server.duplicate(ids));
}
let leaving; // A reload aborts an upload, which is no fault of the connection.
function arrive() {
  leaving = false;
  sessionStorage.setItem("mike-in-use", "yes");
}
arrive();
window.addEventListener("pageshow", arrive);
window.addEventListener("beforeunload", () => (leaving = true));
window.addEventListener("pagehide", () => sessionStorage.removeItem("mike-in-use"));

async function withProgress(request) {
  let underWay = true;
  const poll = setInterval(async () => {
    const progress = await server.progress(tab.id);
    if (underWay && progress) part("progress").textContent = progress;
  }, POLL_MILLISECONDS);
  const response = await request;
  underWay = false;
  clearInterval(poll);
  part("progress").textContent = "";
  return response;
}

async function read() {
  const removed = [...tab.removed];
  const listing = await withProgress(server.read({ ...state(), removed }));
  complain(listing ? "" : NO_ANSWER);
  if (!listing) return;
  tab.removed = tab.removed.filter((key) => !removed.includes(key));
  listed = listing.html;
  showFiles();
  fill("questions", listing.questions.map((text) => `<button>${escaped(text)}</button>`).join(""));
  fill("taken", escaped(listing.taken));
}

let listed = "";
function showFiles() {
  fill("files", listed + [...waiting].map(({ name }) => `<li class="hint">${escaped(name)}…</li>`).join(""));
}

function remove(key) {
  tab.uploads = tab.uploads.filter((upload) => upload.key !== key);
  tab.removed.push(key);
  save();
}

// All are noted before the first is sent, so that after a reload the list can say which did not arrive.
function add(files) {
  const names = new Set();
  for (const file of files) {
    let name = file.name;
    for (let copy = 2; names.has(name); copy++) name = file.name.replace(/(\.[^.]*)?$/, ` (${copy})$&`);
    names.add(name);
    const upload = { key: randomKey(), name, failure: FAILURES.interrupted };
    tab.uploads.push(upload);
    waiting.add(upload);
    later(() => transfer(upload, file));
  }
  save();
  showFiles();
  later(read);
}

// A file takes the place of an earlier one of its name only once it has been read.
async function transfer(upload, file) {
  const earlier = tab.uploads.filter((each) => each.name === upload.name && !waiting.has(each));
  const query = new URLSearchParams({ name: upload.name, replacing: earlier.find((each) => each.size)?.key ?? "" });
  const put = () => fetch(`uploads/${tab.id}/${upload.key}?${query}`, { method: "PUT", body: file }).catch(() => null);
  part("progress").textContent = `Reading ${upload.name}`;
  const response = await withProgress(file.size > MAX_BYTES ? { status: 413 } : !leaving && put());
  if (response?.ok) {
    upload.size = await response.json();
    delete upload.failure;
  } else if (!leaving) {
    upload.failure = response ? FAILURES.refused(response.status) : FAILURES.unsent;
  }
  for (const each of earlier) {
    if (upload.size || !each.size) remove(each.key);
    if (each.size) upload.note = `It ${upload.size ? "replaced" : "did not replace"} the earlier file of this name.`;
  }
  waiting.delete(upload);
  save();
}

function ask(turn) {
  delete turn.error;
  save();
  show(turn);
  later(async () => {
    await read();
    if (!tab.turns.includes(turn)) return;
    const earlier = tab.turns.slice(0, tab.turns.indexOf(turn)).filter((each) => each.message);
    const said = ({ utterance }) => ({ role: "user", content: utterance });
    const messages = [...earlier.flatMap((each) => [said(each), each.message]), said(turn)];
    Object.assign(turn, (await server.answer({ ...state(), messages })) ?? { error: NO_ANSWER });
    save();
    show(turn);
  });
}

function send(utterance) {
  tab.turns.push({ utterance });
  [following, lastTop] = [true, 0];
  part("conversation").scrollIntoView({ block: "nearest" });
  ask(tab.turns.at(-1));
}

// The log follows the replies until its reader scrolls back. A keyboard or a long reply does not change that.
const log = part("log");
let [following, lastTop] = [true, 0];
function noteScrolling() {
  const atEnd = log.scrollHeight - log.scrollTop - log.clientHeight < NEAR_PIXELS;
  following = atEnd || (following && log.scrollTop >= lastTop);
  lastTop = log.scrollTop;
}
log.onscroll = noteScrolling;

// A phone's keyboard covers the page without resizing it, so the chat shrinks to what is left in view.
visualViewport.onresize = () => {
  document.body.style.setProperty("--in-view", `${visualViewport.height * visualViewport.scale}px`);
  if (document.activeElement === draft) part("conversation").scrollIntoView({ block: "nearest" });
};

function show(turn, place = tab.turns.indexOf(turn)) {
  if (place < 0) return; // It was cleared.
  noteScrolling();
  const unanswered = turn.error
    ? `<p class="problem">${escaped(turn.error)} <button data-retry="${place}">Try again</button></p>`
    : `<p class="hint">Looking…</p>`;
  const article = log.children[place] ?? log.appendChild(document.createElement("article"));
  article.innerHTML = `<p class="said">${escaped(turn.utterance)}</p>${turn.html ?? unanswered}`;
  showWalk();
  if (following) log.scrollTop += article.getBoundingClientRect().top - log.getBoundingClientRect().top;
  lastTop = log.scrollTop;
}

function showWalk() {
  const step = tab.turns.findLast((turn) => turn.message)?.step;
  const [place, back] = part("walk").children;
  part("walk").hidden = !step;
  place.textContent = step ? `Step ${step.number} of ${step.of}` : "";
  if (step?.number === 1 && document.activeElement === back) back.nextSibling.focus();
  back.hidden = step?.number === 1;
}

document.addEventListener("click", (event) => {
  const { target, detail: clicks } = event;
  if (target.matches("#log summary")) {
    event.preventDefault(); // The browser would tell us only later, perhaps after the next click.
    setOpen(target.parentNode, !target.parentNode.open);
  }
  if (clicks > 1) return; // The second click of two would land on whatever has moved under the pointer.
  if (target.matches("#questions button, #walk button")) send(target.textContent);
  if (target.dataset.retry) ask(tab.turns[target.dataset.retry]);
  if (target.id === "clear") {
    tab.turns = [];
    save();
    log.replaceChildren();
    showWalk();
  }
  if (target.dataset.remove) {
    remove(target.dataset.remove);
    later(read);
  }
  const source = target.closest(".reply .text")?.parentNode.querySelector(".source");
  if (source && !source.open) setOpen(source, true);
});

// Opening a source, or "Why this?", closes those of other replies. The style marks the reply that has one open.
function setOpen(details, open) {
  if (!(details.open = open)) return;
  const reply = details.closest(".reply");
  for (const other of log.querySelectorAll("details")) other.open &&= reply.contains(other);
  for (const each of [reply, details]) each.scrollIntoView({ block: "nearest" });
}

document.addEventListener("change", ({ target }) => {
  if (!target.files) return;
  add([...target.files]);
  target.value = ""; // or the browser would ignore a changed file of the same name
});
for (const name of ["dragover", "drop"]) {
  document.addEventListener(name, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    if (name === "drop") add([...event.dataTransfer.files]);
  });
}

let pause;
document.addEventListener("input", ({ target }) => {
  const box = target.closest("#draft, #pasted, #topic");
  if (box) tab[box.id] = target.value;
  save();
  if (box?.id !== "pasted") return;
  clearTimeout(pause);
  pause = setTimeout(later, PAUSE_MILLISECONDS, read);
});

const draft = part("draft").querySelector("textarea");
part("draft").onsubmit = (event) => {
  event.preventDefault();
  const utterance = draft.value.trim();
  draft.value = tab.draft = "";
  if (utterance) send(utterance);
};
draft.onkeydown = (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  draft.form.requestSubmit();
};

draft.value = tab.draft;
window.restored = () => [tab.pasted, tab.topic]; // Gradio asks some time later, perhaps after the first keystroke.
trigger("restore");
tab.turns.forEach(show);
later(read);
tab.turns.filter((turn) => !turn.html && !turn.error).forEach(ask);
