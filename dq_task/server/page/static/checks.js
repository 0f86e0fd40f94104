// Keeps a form marked data-live current: the server draws it again, and the parts that differ are put in place.

const PAUSE_MILLISECONDS = 200;

const form = document.querySelector("form[data-live]");
const contents = () => new URLSearchParams(new FormData(form));
let pause;
let newest;
let needsLists = false;

async function redraw() {
  newest?.abort();
  const { signal } = (newest = new AbortController());
  const answer = await fetch(`${form.dataset.live}?lists=${needsLists}`, { method: "POST", body: contents(), signal })
    .then((answer) => (answer.ok && !answer.redirected ? answer.text() : null))
    .catch(() => null);
  if (signal.aborted) return;
  form.querySelector("#preview").inert = answer === null;
  if (answer === null) return;
  needsLists = false;
  putInPlace(new DOMParser().parseFromString(answer, "text/html"));
}

function putInPlace(fresh) {
  const { id, selectionStart, selectionEnd } = document.activeElement;
  for (const part of fresh.querySelectorAll("[data-part]")) {
    const shown = document.getElementById(part.id);
    if (shown && shown.dataset.part !== part.dataset.part) shown.replaceWith(part);
  }
  form.elements.name.placeholder = form.querySelector("#preview").dataset.name ?? "";
  const focused = id && document.getElementById(id);
  if (focused && focused !== document.activeElement) {
    focused.focus();
    if (selectionStart != null) focused.setSelectionRange?.(selectionStart, selectionEnd);
  }
}

function redrawSoon(isList) {
  needsLists ||= isList;
  newest?.abort(); // its answer would undo what was just typed
  clearTimeout(pause);
  pause = setTimeout(redraw, isList ? 0 : PAUSE_MILLISECONDS);
}

form?.addEventListener("input", ({ target }) => redrawSoon(target.matches("select")));
form?.addEventListener("change", ({ target }) => target.matches("input[name$=table]") && redrawSoon(true));

document.addEventListener("input", ({ target }) => {
  target.removeAttribute("aria-invalid");
  target.closest(".field")?.querySelector(".complaint")?.remove();
  if (target.name !== "name") document.querySelector("#trial")?.classList.add("is-outdated");
});

// A second click while a slow trial runs, or a check is saved, would only start another.
document.addEventListener("submit", (event) => {
  if (event.target.ariaBusy) event.preventDefault();
  event.target.ariaBusy = "true";
});
addEventListener("pageshow", () => document.querySelector("form[aria-busy]")?.removeAttribute("aria-busy"));

document.addEventListener("click", ({ target }) => {
  if (!target.matches("[data-cron]")) return;
  form.elements.cron.value = target.dataset.cron;
  form.elements.cron.dispatchEvent(new Event("input", { bubbles: true }));
});

// Plain HTTP has no clipboard API.
document.addEventListener("click", ({ target }) => {
  if (!target.matches("[data-copy]")) return;
  getSelection().selectAllChildren(target.closest("section").querySelector("pre"));
  if (document.execCommand("copy")) target.textContent = target.dataset.copy;
});
