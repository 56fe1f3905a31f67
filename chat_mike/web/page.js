// The tab's state, and its requests. Gradio provides `element`, `server`, `upload` and `trigger`.

const POLL_MILLISECONDS = 400;
const NO_ANSWER = "The server did not answer. Check the connection.";

const part = (id) => document.getElementById(id);
const escaped = (text) => new Option(text).innerHTML;
const complain = (text) => (part("problem").textContent = text);

const tab = JSON.parse(sessionStorage.getItem("mike")) ?? {
  id: crypto.getRandomValues(new Uint32Array(4)).join("-"),
  draft: "",
  pasted: "",
  topic: "",
  files: {},
  turns: [], // Each has an `utterance`, and later the reply's `message` and `html`, or an `error`.
};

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

async function read() {
  let reading = true;
  const poll = setInterval(async () => {
    const progress = await server.progress(tab.id);
    if (reading) part("progress").textContent = progress ?? "";
  }, POLL_MILLISECONDS);
  const shelf = await server.read({ ...tab, turns: [] });
  reading = false;
  clearInterval(poll);
  part("progress").textContent = "";
  complain(shelf ? "" : NO_ANSWER);
  if (!shelf) return;
  fill("files", shelf.html);
  fill("questions", shelf.questions.map((text) => `<button>${escaped(text)}</button>`).join(""));
}

function add(files) {
  later(async () => {
    for (const file of files) {
      part("progress").textContent = `Uploading ${file.name}`;
      fill("files", `${filled.files ?? ""}<li class="hint">${escaped(file.name)}…</li>`);
      const { path } = await upload(file).catch(() => ({ path: "" })); // The list will say that it is missing.
      tab.files[file.name] = path;
    }
    save();
    await read();
  });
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
    Object.assign(turn, (await server.answer({ ...tab, turns: [], messages })) ?? { error: NO_ANSWER });
    save();
    show(turn);
  });
}

function send(utterance) {
  tab.turns.push({ utterance });
  ask(tab.turns.at(-1));
}

function show(turn, place = tab.turns.indexOf(turn)) {
  if (place < 0) return; // It was cleared.
  const unanswered = turn.error
    ? `<p class="problem">${escaped(turn.error)} <button data-retry="${place}">Try again</button></p>`
    : `<p class="hint">Looking…</p>`;
  const article = part("log").children[place] ?? part("log").appendChild(document.createElement("article"));
  article.innerHTML = `<p class="said">${escaped(turn.utterance)}</p>${turn.html ?? unanswered}`;
  article.scrollIntoView({ block: "nearest" });
}

document.addEventListener("click", ({ target }) => {
  const { retry, remove } = target.dataset;
  if (target.matches("#questions button")) send(target.textContent);
  if (retry) ask(tab.turns[retry]);
  if (target.id === "clear") {
    tab.turns = [];
    save();
    part("log").replaceChildren();
  }
  if (remove) {
    delete tab.files[remove];
    save();
    later(read);
  }
  if (target.matches(".reply .text")) target.parentNode.querySelector(".source")?.toggleAttribute("open", true);
});

// Opening a source, or "Why this?", closes those of other replies. The style marks the reply that has one open.
function opened({ target }) {
  if (!target.open) return;
  for (const other of element.querySelectorAll("details")) other.open &&= other.parentNode === target.parentNode;
  for (const each of [target.parentNode, target]) each.scrollIntoView({ block: "nearest" });
}
element.addEventListener("toggle", opened, true);

document.addEventListener("change", ({ target }) => {
  if (target.closest("#pasted")) later(read);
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

document.addEventListener("input", ({ target }) => {
  const box = target.closest("#draft, #pasted, #topic");
  if (box) tab[box.id] = target.value;
  save();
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
window.restored = [tab.pasted, tab.topic];
trigger("restore");
tab.turns.forEach(show);
later(read);
tab.turns.filter((turn) => !turn.html && !turn.error).forEach(ask);
