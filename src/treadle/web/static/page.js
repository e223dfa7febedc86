// Every page works without this. It decides in place, keeps drafts, refreshes the live page and gives the keys.

const one = (selector, root = document) => root.querySelector(selector);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const busy = new Map(); // the verb that is being carried out, by its form's key

// Changes only what differs, so that the focus, the scroll position and what is typed all stay.
function morph(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old.nodeType !== Node.ELEMENT_NODE) return void (old.nodeValue = fresh.nodeValue);
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    if (name === "open") continue;
    if (fresh.hasAttribute(name)) old.setAttribute(name, fresh.getAttribute(name));
    else old.removeAttribute(name);
  }
  const keyOf = (node) => node.getAttribute?.("id") ?? node.dataset?.key;
  let cursor = old.firstChild;
  const dropUntil = (end) => {
    while (cursor !== end) old.removeChild((cursor = cursor.nextSibling)?.previousSibling ?? old.lastChild);
  };
  for (const child of [...fresh.childNodes]) {
    let match = cursor;
    while (keyOf(child) && match && keyOf(match) !== keyOf(child)) match = match.nextSibling;
    if (match?.nodeName === child.nodeName && keyOf(match) === keyOf(child)) {
      dropUntil(match);
      cursor = match.nextSibling;
      morph(match, child);
    } else old.insertBefore(child, cursor);
  }
  dropUntil(null);
}

// A draft belongs to its task, on whichever page and in whichever place that is shown.
function dress() {
  for (const form of all("form[data-key]")) {
    const box = one("textarea", form), draft = sessionStorage.getItem(form.dataset.key) ?? "";
    if (box && box.value !== draft) box.value = draft;
    form.ariaBusy = busy.has(form.dataset.key) ? "true" : null;
    for (const button of all("button", form)) button.classList.toggle("busy", busy.get(form.dataset.key) === button.value);
  }
}
addEventListener("input", ({ target }) => target.form?.dataset.key && sessionStorage.setItem(target.form.dataset.key, target.value));
addEventListener("pageshow", dress);

async function load(address, options) {
  const response = await fetch(address, options).catch(() => null);
  const page = response && new DOMParser().parseFromString(await response.text(), "text/html");
  const usable = Boolean(page && one("main", page));
  const isShutOut = response?.status === 401;
  one("#lost").hidden = usable || isShutOut;
  one("#shut-out").hidden = !isShutOut;
  return usable ? { ok: response.ok, address: response.url, path: new URL(response.url).pathname, page } : null;
}

// A decided card leaves, and the next one slides under the pointer. The rest of a double click must not decide that too.
let redrawnAt = -Infinity, lastClick = { x: NaN, y: NaN };
addEventListener("click", (event) => {
  if (!event.detail || !event.target.closest("main button[name=verb]")) return; // a key's click has no detail
  const isUnmoved = Math.hypot(event.clientX - lastClick.x, event.clientY - lastClick.y) < 5;
  if (event.detail > 1 || (isUnmoved && performance.now() - redrawnAt < 700)) event.preventDefault();
  lastClick = { x: event.clientX, y: event.clientY };
});

function show({ page }) {
  const card = document.activeElement.closest("article"), cards = all("article");
  morph(one("main"), one("main", page));
  document.title = page.title;
  for (const box of all("[data-take]")) box.checked = box.defaultChecked;
  redrawnAt = performance.now();
  if (card && !card.isConnected) cards.slice(cards.indexOf(card)).find((next) => next.isConnected)?.focus({ preventScroll: true });
}

addEventListener("submit", async (event) => {
  const form = event.target, key = form.dataset.key;
  if (!key) return;
  event.preventDefault();
  if (busy.has(key)) return;
  const body = new URLSearchParams(new FormData(form, event.submitter));
  busy.set(key, event.submitter.value); // approving runs the checks again, which may take minutes
  dress();
  const answer = await load(form.getAttribute("action"), { method: "POST", body });
  busy.delete(key);
  if (answer?.ok && sessionStorage.getItem(key) === body.get("text")) sessionStorage.removeItem(key);
  if (answer) toast(all(answer.ok ? "#toast > *" : "main [role=alert]", answer.page));
  if (answer?.ok && answer.path !== location.pathname) return location.assign(answer.path);
  if (answer?.ok && body.get("left")) history.replaceState(null, "", answer.address); // the ticks were for that merge
  const now = answer && (answer.ok ? answer : await load(location.href));
  if (now?.ok) show(now);
  dress();
});

// Good news goes by itself. Until it has gone, the page is made longer by as much, so that nothing stays covered.
let fading;
function toast(notices = []) {
  one("#toast").replaceChildren(...notices);
  one("footer").style.marginBottom = `${one("#toast").offsetHeight}px`;
  clearTimeout(fading);
  if (one("#toast .good") && !one("#toast pre")) fading = setTimeout(toast, 15000);
}
toast(all("#toast > *"));
one("#toast").addEventListener("click", ({ target }) => target.closest("button, pre, textarea") || toast());

// Ticking a task asks the server what a merge would then do.
addEventListener("change", async ({ target }) => {
  if (!target.matches("[data-take]")) return;
  const address = new URL(location.href), left = new Set(JSON.parse(address.searchParams.get("left") || "[]"));
  target.checked ? left.delete(target.dataset.take) : left.add(target.dataset.take);
  address.searchParams.set("left", JSON.stringify([...left]));
  address.searchParams.delete("after");
  history.replaceState(null, "", address);
  one("#merge").inert = true; // until it says what it would do now
  const now = await load(address);
  if (now?.ok && address.search === location.search) show(now);
});

async function refresh() {
  const isSelecting = !getSelection().isCollapsed;
  one("#paused").hidden = !isSelecting;
  const now = !document.hidden && !isSelecting && (await load(location.href));
  if (now?.ok) show(now);
  setTimeout(refresh, 1500);
}
if (one("[data-refresh]")) setTimeout(refresh, 1500);

// Words in the box are for the agent, so Ctrl-Enter sends them. It never approves.
function sendWords(form) {
  const sending = one("[value=answer], [value=redo], [value=dismiss]", form);
  sending ? sending.click() : one("button", form)?.focus();
}

addEventListener("keydown", (event) => {
  const card = document.activeElement.closest("article");
  if (event.isComposing || event.altKey) return;
  if (event.target.matches("textarea, input")) {
    if (event.key === "Escape") card ? card.focus() : event.target.blur();
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) sendWords(event.target.form);
    return;
  }
  const move = (step) => {
    const cards = all("article"), next = cards[card ? cards.indexOf(card) + step : 0];
    next?.focus({ preventScroll: true });
    next?.scrollIntoView({ block: next.offsetHeight > innerHeight ? "start" : "nearest" });
  };
  // Only the card that has the focus is decided, and a key that is held down decides one.
  const press = (selector) => card && !event.repeat && one(selector, card)?.click();
  const action = {
    j: () => move(1),
    k: () => move(-1),
    o: () => press(card && one("[data-open]", card) ? "[data-open]" : "a"),
    a: () => press("[value=approve]"),
    r: () => press("[value=reject]"),
    n: () => card && one("textarea", card)?.focus(),
    "/": () => one("header input").focus(),
    Escape: () => toast(),
  }[event.key];
  if (action && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    action();
  }
});
